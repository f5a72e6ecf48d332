/* The fields and columns of an ntuple, as stored. Specification: "Header Envelope" and "Schema Extension Record
 * Frame". Texts end in a NUL that their size does not count. */
#pragma once

#include "base/arena.h"
#include "codec/column_type.h"
#include "format/envelope.h"

typedef enum rnt_role {
    RNT_ROLE_PLAIN,
    RNT_ROLE_COLLECTION,
    RNT_ROLE_RECORD,
    RNT_ROLE_VARIANT,
    RNT_ROLE_STREAMER
} rnt_role;

enum { RNT_FIELD_REPETITIVE = 1, RNT_FIELD_PROJECTED = 2, RNT_FIELD_CHECKSUM = 4, RNT_FIELD_SOA = 8 };
enum { RNT_COLUMN_DEFERRED = 1, RNT_COLUMN_RANGE = 2 };

typedef struct rnt_id_list {
    uint32_t *ids;
    uint32_t n;
} rnt_id_list;

typedef struct rnt_field_record {
    rnt_text name, type_name, type_alias, description;
    uint32_t field_version, type_version;
    uint32_t parent; /* a top-level field is its own */
    uint16_t role, flags;
    uint64_t array_size;
    uint32_t source, type_checksum;
    rnt_id_list children;
    rnt_id_list columns; /* physical ones, also where the field has aliases to them; in stored order */
} rnt_field_record;

typedef struct rnt_column_record {
    rnt_column_format format;
    uint16_t type_id, representation;
    uint32_t field;
    int64_t first_element; /* not 0 if deferred; negative if also suppressed until then */
} rnt_column_record;

typedef struct rnt_alias_record {
    uint32_t column, field;
} rnt_alias_record;

typedef struct rnt_extra_type_info {
    uint32_t content_id, type_version;
    rnt_text type_name, content;
} rnt_extra_type_info;

typedef struct rnt_schema {
    rnt_text name, description, writer;
    rnt_field_record *fields;
    rnt_column_record *columns;
    rnt_alias_record *aliases;
    rnt_extra_type_info *extras;
    uint32_t n_fields, n_columns, n_aliases, n_extras;
    rnt_id_list top_fields;
} rnt_schema;

/* Parses the payload of a header envelope and the contents of the footer's extension frame into `arena`. All ids in
 * the result are in range. */
RNT_CHECKED rnt_status rnt_schema_parse(rnt_cursor header, rnt_cursor extension, rnt_arena *arena, rnt_schema *out,
                                        rnt_error *err);

/* The payload of a header envelope. It has no deferred columns, and needs none of the lists of ids. */
void rnt_schema_put(rnt_buf *buf, const rnt_schema *schema);
