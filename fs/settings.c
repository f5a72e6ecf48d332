#include "settings.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool parse_number(const char *text, const char *suffixes, uint64_t highest, uint64_t *out)
{
    char *end;
    errno = 0;
    *out = strtoull(text, &end, 10);
    const char *suffix = *end ? strchr(suffixes, toupper((unsigned char)*end)) : NULL;
    unsigned shift = suffix ? 10 * (unsigned)(suffix - suffixes + 1) : 0;
    bool whole = suffix ? !end[1] || strcasecmp(end + 1, "B") == 0 || strcasecmp(end + 1, "iB") == 0 : !*end;
    bool good = isdigit((unsigned char)*text) && !errno && whole && *out && *out <= highest >> shift;
    *out <<= shift;
    return good;
}

bool parse_count(const char *text, unsigned highest, unsigned *out)
{
    uint64_t number;
    bool good = parse_number(text, "", highest, &number);
    *out = (unsigned)number;
    return good;
}

static bool parse_choice(const char *text, const char *yes, const char *no, bool *out)
{
    *out = strcasecmp(text, yes) == 0;
    return *out || strcasecmp(text, no) == 0;
}

const char *setting_parse(setting which, const char *value, rnt_options *out)
{
    switch (which) {
    case SETTING_THREADS:
        return parse_count(value, 1024, &out->threads) ? NULL : "a number from 1 to 1024";
    case SETTING_TIMEOUT:
        return parse_count(value, 86400, &out->timeout_seconds) ? NULL : "a number of seconds from 1 to 86400";
    case SETTING_POOL_SIZE:
        return parse_number(value, "KMGT", UINT64_C(1) << 50, &out->pool_bytes) ? NULL : "a size such as 256M";
    case SETTING_CLUSTER_CACHE:
        return parse_choice(value, "off", "on", &out->page_by_page) ? NULL : "on or off";
    case SETTING_MISSING:
        return parse_choice(value, "zero", "omit", &out->missing_zero) ? NULL : "zero or omit";
    default:
        return parse_choice(value, "binary", "utf8", &out->binary_strings) ? NULL : "binary or utf8";
    }
}
