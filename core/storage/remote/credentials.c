#include "storage/remote/credentials.h"

#include "base/arith.h"
#include "base/error.h"
#include "base/scope.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define MAX_FILE_BYTES RNT_MIB
#define GRID_CA_DIRECTORY "/etc/grid-security/certificates"
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

typedef struct loader {
    const char *directory;
    char **values;
    bool out_of_memory;
} loader;

RNT_PRINTF(2) static char *format(loader *load, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    char *text;
    bool failed = vasprintf(&text, pattern, arguments) < 0;
    va_end(arguments);
    load->out_of_memory |= failed;
    return failed ? NULL : text;
}

static char *trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    for (size_t end = strlen(text); end && isspace((unsigned char)text[end - 1]);)
        text[--end] = '\0';
    return text;
}

/* The first value that is not blank stays. */
static void offer(loader *load, rnt_setting setting, const char *value)
{
    RNT_AUTO_FREE char *copy = value && !load->values[setting] ? format(load, "%s", value) : NULL;
    if (copy && *trim(copy))
        load->values[setting] = format(load, "%s", trim(copy));
}

static const char *variable(const char *name)
{
    const char *value = secure_getenv(name);
    return value && *value ? value : NULL;
}

/* The path in the variable `name` with `suffix` after it, made absolute; NULL if the variable is not set. */
static char *path_in(loader *load, const char *name, const char *suffix)
{
    const char *path = variable(name);
    if (!path)
        return NULL;
    bool relative = *path != '/' && load->directory;
    return format(load, "%s%s%s%s", relative ? load->directory : "", relative ? "/" : "", path, suffix);
}

/* Anyone can put a file in /tmp, so there only the user's own counts. */
static bool is_own_file(const char *path)
{
    struct stat info;
    return path && lstat(path, &info) == 0 && S_ISREG(info.st_mode) && info.st_uid == geteuid();
}

/* Returns the text of a file, or NULL with errno set. */
static char *read_text(loader *load, const char *path)
{
    RNT_AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct stat info;
    if (fd < 0 || fstat(fd, &info) != 0)
        return NULL;
    if (!S_ISREG(info.st_mode) || (uint64_t)info.st_size > MAX_FILE_BYTES) {
        errno = S_ISREG(info.st_mode) ? EFBIG : EINVAL;
        return NULL;
    }
    RNT_AUTO_FREE char *text = calloc(1, (size_t)info.st_size + 1);
    load->out_of_memory |= !text;
    if (!text || read(fd, text, (size_t)info.st_size) < 0)
        return NULL;
    return format(load, "%s", text + (strncmp(text, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0));
}

/* The syntax of RFC 6750, section 2.1, with the colon that EOS's tokens have. */
static bool is_token(const char *text)
{
    text += strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~+/:%");
    return !text[strspn(text, "=")];
}

/* Returns whether the search is over. */
static bool offer_token(loader *load, const char *text, const char *place)
{
    char **token = &load->values[RNT_BEARER_TOKEN];
    offer(load, RNT_BEARER_TOKEN, text);
    if (*token && !is_token(*token)) {
        free(RNT_MOVE(*token));
        load->values[RNT_TOKEN_PROBLEM] = format(load, "the bearer token in %s is malformed", place);
    }
    return *token || load->values[RNT_TOKEN_PROBLEM];
}

static bool offer_token_file(loader *load, const char *path)
{
    RNT_AUTO_FREE char *text = path ? read_text(load, path) : NULL;
    if (path && !text && errno != ENOENT)
        load->values[RNT_TOKEN_PROBLEM] = format(load, "cannot read the bearer token in %s: %m", path);
    return offer_token(load, text, path);
}

/* The order is that of the WLCG Bearer Token Discovery specification. */
static void find_token(loader *load)
{
    char name[32];
    snprintf(name, sizeof name, "/bt_u%u", geteuid());
    RNT_AUTO_FREE char *named = path_in(load, "BEARER_TOKEN_FILE", "");
    RNT_AUTO_FREE char *runtime = path_in(load, "XDG_RUNTIME_DIR", name);
    RNT_AUTO_FREE char *shared = format(load, "/tmp%s", name);
    if (!offer_token(load, variable("BEARER_TOKEN"), "BEARER_TOKEN") && !offer_token_file(load, named) &&
        !offer_token_file(load, runtime) && is_own_file(shared))
        offer_token_file(load, shared);
    if (named && !load->values[RNT_BEARER_TOKEN] && !load->values[RNT_TOKEN_PROBLEM])
        load->values[RNT_TOKEN_PROBLEM] = format(load, "BEARER_TOKEN_FILE is %s, which is missing or empty", named);
}

static void find_certificates(loader *load)
{
    char **values = load->values;
    RNT_AUTO_FREE char *shared = format(load, "/tmp/x509up_u%u", geteuid());
    values[RNT_X509_PROXY] = path_in(load, "X509_USER_PROXY", "");
    if (is_own_file(shared))
        offer(load, RNT_X509_PROXY, shared);
    values[RNT_CA_DIRECTORY] = path_in(load, "X509_CERT_DIR", "") ?: path_in(load, "SSL_CERT_DIR", "");
    if (access(GRID_CA_DIRECTORY, X_OK) == 0)
        offer(load, RNT_CA_DIRECTORY, GRID_CA_DIRECTORY);
    values[RNT_CA_FILE] = path_in(load, "CURL_CA_BUNDLE", "") ?: path_in(load, "SSL_CERT_FILE", "");
    values[RNT_S3_CA_FILE] = path_in(load, "AWS_CA_BUNDLE", "");
}

static const struct {
    rnt_setting setting;
    bool is_key; /* keys are taken together, from one place */
    const char *variables[2], *property;
} s3_settings[] = {
    {RNT_S3_KEY_ID, true, {"AWS_ACCESS_KEY_ID"}, "aws_access_key_id"},
    {RNT_S3_SECRET, true, {"AWS_SECRET_ACCESS_KEY"}, "aws_secret_access_key"},
    {RNT_S3_SESSION_TOKEN, true, {"AWS_SESSION_TOKEN"}, "aws_session_token"},
    {RNT_S3_REGION, false, {"AWS_REGION", "AWS_DEFAULT_REGION"}, "region"},
    {RNT_S3_ENDPOINT, false, {"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"}, "endpoint_url"},
};

/* `title` is what follows the bracket of "[name]" or "[profile name]". */
static bool is_profile(char *title, const char *profile)
{
    title[strcspn(title, "]")] = '\0';
    title = trim(title);
    if (strncmp(title, "profile", 7) == 0 && isblank((unsigned char)title[7]))
        title = trim(title + 7);
    return strcmp(title, profile) == 0;
}

/* Reads one of AWS's two INI files. Returns whether it has the profile. */
static bool read_profile(loader *load, const char *path_variable, const char *in_home, const char *profile)
{
    RNT_AUTO_FREE char *path = path_in(load, path_variable, "") ?: path_in(load, "HOME", in_home);
    RNT_AUTO_FREE char *text = path ? read_text(load, path) : NULL;
    if (path && !text && errno != ENOENT && errno != ENOTDIR && !load->values[RNT_S3_PROBLEM] &&
        !load->values[RNT_S3_KEY_ID])
        load->values[RNT_S3_PROBLEM] = format(load, "cannot read %s: %m", path);
    bool has_keys = load->values[RNT_S3_KEY_ID] || load->values[RNT_S3_SECRET], inside = false, found = false;
    for (char *rest = text; rest;) {
        char *value = trim(strsep(&rest, "\r\n"));
        if (*value == '[') {
            inside = is_profile(value + 1, profile);
            found |= inside;
            continue;
        }
        const char *property = trim(strsep(&value, "=:"));
        for (size_t i = 0; inside && i < RNT_COUNT(s3_settings); i++)
            if (!strcasecmp(property, s3_settings[i].property) && !(has_keys && s3_settings[i].is_key))
                offer(load, s3_settings[i].setting, value);
    }
    return found;
}

static bool is_printable(const char *text)
{
    while (text && *text && !iscntrl((unsigned char)*text))
        text++;
    return !text || !*text;
}

static void find_s3(loader *load)
{
    char **values = load->values;
    bool has_keys = variable("AWS_ACCESS_KEY_ID") || variable("AWS_SECRET_ACCESS_KEY");
    for (size_t i = 0; i < RNT_COUNT(s3_settings); i++)
        for (size_t j = 0; j < 2 && s3_settings[i].variables[j] && (has_keys || !s3_settings[i].is_key); j++)
            offer(load, s3_settings[i].setting, variable(s3_settings[i].variables[j]));
    const char *chosen = variable("AWS_PROFILE"), *profile = chosen ?: "default";
    bool found = read_profile(load, "AWS_SHARED_CREDENTIALS_FILE", "/.aws/credentials", profile);
    found |= read_profile(load, "AWS_CONFIG_FILE", "/.aws/config", profile);
    offer(load, RNT_S3_REGION, "us-east-1");

    if (chosen && !found && !has_keys)
        offer(load, RNT_S3_PROBLEM,
              "AWS_PROFILE names a profile that is in neither the credentials nor the config file");
    if (!values[RNT_S3_KEY_ID] != !values[RNT_S3_SECRET])
        offer(load, RNT_S3_PROBLEM, "an S3 access key needs both its id and its secret");
    if (!values[RNT_S3_KEY_ID])
        values[RNT_S3_DOUBT] = format(load, "no access key is in AWS_ACCESS_KEY_ID or in the profile [%s]", profile);
    for (size_t i = 0; i < RNT_COUNT(s3_settings); i++) {
        const char *value = values[s3_settings[i].setting];
        if (!is_printable(value))
            offer(load, RNT_S3_PROBLEM, "an S3 key, region or endpoint holds a control character");
        if (value && strpbrk(value, "\"' ") && !values[RNT_S3_DOUBT])
            values[RNT_S3_DOUBT] =
                format(load, "%s holds quotes or spaces, which count as part of it", s3_settings[i].property);
    }
}

rnt_credentials *rnt_credentials_load(const char *directory)
{
    rnt_credentials *credentials = calloc(1, sizeof *credentials);
    if (!credentials)
        return NULL;
    loader load = {.directory = directory, .values = credentials->values};
    find_token(&load);
    find_certificates(&load);
    find_s3(&load);
    if (!load.out_of_memory)
        return credentials;
    rnt_credentials_free(credentials);
    return NULL;
}

void rnt_credentials_free(rnt_credentials *credentials)
{
    while (credentials) {
        rnt_credentials *older = credentials->older;
        for (size_t i = 0; i < RNT_N_SETTINGS; i++)
            free(credentials->values[i]);
        free(credentials);
        credentials = older;
    }
}

bool rnt_credentials_equal(const rnt_credentials *a, const rnt_credentials *b)
{
    for (size_t i = 0; i < RNT_N_SETTINGS; i++)
        if (strcmp(a->values[i] ?: "", b->values[i] ?: "") != 0)
            return false;
    return true;
}
