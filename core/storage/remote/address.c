#include "storage/remote/address.h"

#include "base/buf.h"
#include "base/scope.h"
#include "storage/remote/libcurl.h"

#include <ctype.h>
#include <string.h>

RNT_DEFINE_AUTO(CURLU, rnt_curl.url_cleanup)

/* NULL if the URL lacks the part. */
static char *get_part(CURLU *url, CURLUPart part, unsigned flags, bool *out_of_memory)
{
    char *text = NULL;
    *out_of_memory |= rnt_curl.url_get(url, part, &text, flags) == CURLUE_OUT_OF_MEMORY;
    char *copy = text ? strdup(text) : NULL;
    *out_of_memory |= text && !copy;
    rnt_curl.free(text);
    return copy;
}

static rnt_status take_apart(CURLU *url, rnt_address *out, rnt_error *err)
{
    bool out_of_memory = false;
    RNT_AUTO_FREE char *scheme = get_part(url, CURLUPART_SCHEME, 0, &out_of_memory);
    RNT_AUTO_FREE char *host = get_part(url, CURLUPART_HOST, 0, &out_of_memory);
    RNT_AUTO_FREE char *port = get_part(url, CURLUPART_PORT, CURLU_DEFAULT_PORT, &out_of_memory);
    RNT_AUTO_FREE char *query = get_part(url, CURLUPART_QUERY, 0, &out_of_memory);
    out->user = get_part(url, CURLUPART_USER, CURLU_URLDECODE, &out_of_memory);
    out->password = get_part(url, CURLUPART_PASSWORD, CURLU_URLDECODE, &out_of_memory);
    rnt_curl.url_set(url, CURLUPART_USER, NULL, 0);
    rnt_curl.url_set(url, CURLUPART_PASSWORD, NULL, 0);
    rnt_curl.url_set(url, CURLUPART_FRAGMENT, NULL, 0);
    out->url = get_part(url, CURLUPART_URL, 0, &out_of_memory);
    RNT_TRY_ALLOC(!out_of_memory, err);
    if (!scheme || !host || !port || !out->url || (strcmp(scheme, "http") != 0 && strcmp(scheme, "https") != 0))
        return rnt_fail(err, RNT_EINVAL, "not an http or https URL");
    out->secure = strcmp(scheme, "https") == 0;
    out->has_query = query != NULL;

    rnt_buf origin = {0};
    bool written = rnt_buf_printf(&origin, "%s://%s:%s", scheme, host, port);
    out->origin = origin.data;
    RNT_TRY_ALLOC(written, err);
    for (char *c = out->origin; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return RNT_OK;
}

rnt_status rnt_address_parse(const char *base, const char *text, rnt_address *out, rnt_error *err)
{
    /* People and servers leave spaces and UTF-8 in paths. */
    RNT_AUTO_BUF encoded = {0};
    const char *authority = strstr(text, "://"), *path = authority ? strchrnul(authority + 3, '/') : text;
    for (const char *c = text; *c; c++)
        rnt_buf_printf(&encoded, *c == ' ' || (c >= path && !isascii(*c)) ? "%%%02X" : "%c", (unsigned char)*c);
    RNT_AUTO(CURLU) *url = rnt_curl.url();
    RNT_TRY_ALLOC(url && !encoded.failed, err);
    CURLUcode code = base ? rnt_curl.url_set(url, CURLUPART_URL, base, CURLU_PATH_AS_IS) : CURLUE_OK;
    if (code == CURLUE_OK)
        code = rnt_curl.url_set(url, CURLUPART_URL, encoded.data ?: "", base ? 0 : CURLU_PATH_AS_IS);
    RNT_TRY_ALLOC(code != CURLUE_OUT_OF_MEMORY, err);
    if (code != CURLUE_OK)
        return rnt_fail(err, RNT_EINVAL, "malformed URL");
    return take_apart(url, out, err);
}

void rnt_address_clear(rnt_address *address)
{
    free(address->url);
    free(address->origin);
    free(address->user);
    free(address->password);
    *address = (rnt_address){0};
}
