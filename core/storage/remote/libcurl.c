#include "storage/remote/libcurl.h"

#include "base/arith.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

rnt_libcurl rnt_curl;

static pthread_once_t once = PTHREAD_ONCE_INIT;
static rnt_error failure;

static const char *load_functions(void)
{
#define ROW(name) {"curl_" #name, offsetof(rnt_libcurl, name)},
    static const struct {
        const char *name;
        size_t offset;
    } functions[] = {RNT_CURL_FUNCTIONS(ROW)};
    void *library = dlopen("libcurl.so.4", RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        return dlerror();
    for (size_t i = 0; i < RNT_COUNT(functions); i++) {
        void *function = dlsym(library, functions[i].name);
        if (!function)
            return dlerror();
        memcpy((char *)&rnt_curl + functions[i].offset, &function, sizeof function);
    }
    CURLcode code = rnt_curl.global_init(CURL_GLOBAL_DEFAULT);
    return code == CURLE_OK ? NULL : rnt_curl.easy_strerror(code);
}

static void load(void)
{
    const char *cause = load_functions();
    if (cause)
        rnt_error_set(&failure, "this URL needs libcurl 7.75 or later; install libcurl4 (Debian) or libcurl: %s",
                      cause);
}

rnt_status rnt_curl_load(rnt_error *err)
{
    pthread_once(&once, load);
    return *failure.message ? rnt_fail(err, RNT_EUNSUPPORTED, "%s", failure.message) : RNT_OK;
}
