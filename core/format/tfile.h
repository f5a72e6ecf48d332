/* The records of a ROOT file. They are big-endian, and each picks 32-bit or 64-bit offsets by its own version. A
 * parser leaves its cursor failed if the record is malformed. */
#pragma once

#include "format/put.h"

enum {
    RNT_TFILE_HEADER_BYTES = 75, /* at most */
    RNT_TFILE_DIRECTORY_BYTES = 60,
    RNT_TFILE_WIDE_HEADER = 1000000, /* what a wide header adds to its version */
    RNT_TFILE_WIDE_RECORD = 1000,    /* likewise for keys, directories and free segments */
};

typedef struct rnt_tfile_header {
    uint32_t version;
    uint32_t begin; /* of the first key */
    uint64_t end;
    uint64_t seek_free; /* 0 if the file was never closed */
    uint32_t free_bytes, n_free;
    uint32_t name_bytes; /* from `begin` to the top directory */
    uint32_t compression;
    uint64_t seek_info;
    uint32_t info_bytes;
} rnt_tfile_header;

typedef struct rnt_tfile_directory {
    uint16_t version;
    uint32_t created, modified;
    uint32_t keys_bytes, name_bytes;
    uint64_t seek_directory, seek_parent, seek_keys;
} rnt_tfile_directory;

typedef struct rnt_tfile_key {
    uint32_t total_bytes; /* the key and its stored payload */
    uint32_t length;      /* of the payload, uncompressed */
    uint32_t date;
    uint16_t key_bytes;
    uint16_t cycle;
    uint64_t seek_key, seek_directory;
    rnt_text class_name, name, title; /* borrowed from the cursor's bytes */
} rnt_tfile_key;

/* Starts at the magic, which it does not check. */
rnt_tfile_header rnt_tfile_header_parse(rnt_cursor *cur);
rnt_tfile_directory rnt_tfile_directory_parse(rnt_cursor *cur);
rnt_tfile_key rnt_tfile_key_parse(rnt_cursor *cur);
rnt_text rnt_tfile_string_parse(rnt_cursor *cur);

/* The last offset that the narrow forms are used for. */
#define RNT_TFILE_NARROW_LIMIT UINT64_C(2000000000)

/* A span that no record uses. The last one of a file starts at its end. */
typedef struct rnt_tfile_gap {
    uint64_t first, last;
} rnt_tfile_gap;

rnt_tfile_gap rnt_tfile_gap_parse(rnt_cursor *cur);

/* A header and a directory go without the UUID that follows them. Keys are always wide. */
void rnt_tfile_header_put(rnt_buf *buf, const rnt_tfile_header *header);
void rnt_tfile_directory_put(rnt_buf *buf, const rnt_tfile_directory *directory);
void rnt_tfile_key_put(rnt_buf *buf, const rnt_tfile_key *key);
void rnt_tfile_string_put(rnt_buf *buf, rnt_text text);
void rnt_tfile_gap_put(rnt_buf *buf, rnt_tfile_gap gap);

/* What rnt_tfile_key_put appends. */
size_t rnt_tfile_key_bytes(const rnt_tfile_key *key);
