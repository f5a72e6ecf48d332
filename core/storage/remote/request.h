/* Sets up one ranged GET, and decides which credentials go with it. */
#pragma once

#include "storage/remote/address.h"
#include "storage/remote/call.h"
#include "storage/remote/credentials.h"
#include "storage/remote/reply.h"

/* What the user named. */
typedef struct rnt_http_object {
    rnt_address address;
    bool is_s3;
} rnt_http_object;

typedef struct rnt_request {
    /* Set by the caller and borrowed; the rest starts as zero. */
    const rnt_call *call;
    const rnt_http_object *object;
    const rnt_address *target; /* the object's address, or where it was redirected */
    const rnt_credentials *credentials;
    bool fresh_connection;
    rnt_reply reply;

    bool sent_credentials;
    const char *hint; /* for a denial: why a credential was not sent, or may be wrong */
    struct curl_slist *headers;
    bool out_of_memory;
} rnt_request;

/* False when out of memory. */
RNT_CHECKED bool rnt_request_attach(rnt_request *request, CURL *easy);
void rnt_request_clear(rnt_request *request);
