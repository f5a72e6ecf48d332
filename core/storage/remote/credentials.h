/* The user's credentials and trust settings, from the environment and the files it names or implies. No network
 * service is ever asked for them. */
#pragma once

#include <stdbool.h>

/* Each is a string from malloc, or NULL if not set. */
typedef enum rnt_setting {
    RNT_BEARER_TOKEN,
    RNT_TOKEN_PROBLEM, /* why the token that was found cannot be used */
    RNT_X509_PROXY,    /* paths, absolute */
    RNT_CA_DIRECTORY,
    RNT_CA_FILE,
    RNT_S3_CA_FILE,
    RNT_S3_KEY_ID,
    RNT_S3_SECRET,
    RNT_S3_SESSION_TOKEN,
    RNT_S3_REGION,
    RNT_S3_ENDPOINT,
    RNT_S3_PROBLEM, /* why the S3 settings cannot be used */
    RNT_S3_DOUBT,   /* what may be wrong with them, if the server denies access */
    RNT_N_SETTINGS
} rnt_setting;

/* What was found at one moment. Immutable. */
typedef struct rnt_credentials {
    char *values[RNT_N_SETTINGS];
    struct rnt_credentials *older; /* owned: for whoever must keep earlier ones alive */
} rnt_credentials;

/* Relative paths start at `directory`, unless that is NULL. Returns NULL when out of memory. */
rnt_credentials *rnt_credentials_load(const char *directory);
void rnt_credentials_free(rnt_credentials *credentials);
bool rnt_credentials_equal(const rnt_credentials *a, const rnt_credentials *b);
