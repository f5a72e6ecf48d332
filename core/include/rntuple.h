/* librntuple: RNTuple data sets as a tree of virtual files, each column a flat little-endian array.
 *
 * A fallible function returns a status and, if `err` is not NULL, leaves a message there. It sets its outputs only
 * on success. Every close function accepts NULL. The library prints nothing and starts its threads on first use, so
 * a program that forks must do so before it opens a tree. */
#ifndef RNTUPLE_H
#define RNTUPLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define RNT_API __attribute__((visibility("default")))
#define RNT_CHECKED __attribute__((warn_unused_result))

/* ---- Errors ---- */

typedef enum rnt_status {
    RNT_OK,
    RNT_EINVAL,       /* the call or its options are wrong */
    RNT_ENOENT,       /* no such source, path or field */
    RNT_EACCES,       /* permission or credentials are lacking */
    RNT_EEXIST,       /* the output exists already */
    RNT_EIO,          /* the storage failed, or did not answer before the deadline */
    RNT_ESTALE,       /* the source has changed since it was opened */
    RNT_ECORRUPT,     /* the data is damaged, or is not what it should be */
    RNT_EUNSUPPORTED, /* the data is valid, but of a kind or size that this version cannot handle */
    RNT_ENOMEM,
} rnt_status;

typedef struct rnt_error {
    char message[1024]; /* one line with no control characters: where, then what */
} rnt_error;

/* The library's version, such as "1.2.3". */
RNT_API const char *rnt_version(void);

/* ---- Trees ---- */

/* The virtual files of a data set. A tree and everything opened from it may be used by several threads at once. */
typedef struct rnt_tree rnt_tree;

/* Names a file or directory of one version of a source. Hard links share an id, and no id is used twice. */
typedef uint64_t rnt_id;
#define RNT_ROOT_ID ((rnt_id)1)

/* Zero in any member selects its default. rnt_tree_open copies what the members point to, bar `warn_context`. */
typedef struct rnt_options {
    size_t pool_bytes;              /* memory for pages; 256 MiB */
    unsigned threads;               /* threads that decode, the caller among them; the CPUs the process may use */
    unsigned timeout_seconds;       /* deadline of one remote fetch, retries included; 30 */
    bool page_by_page;              /* one read for each page, instead of coalesced ones */
    bool missing_zero;              /* a field that some chained files lack reads as zeros there */
    bool binary_strings;            /* Arrow files type strings as large_binary */
    const char *const *fields;      /* NULL-terminated globs: keep only the fields whose stem matches one */
    const char *const *ntuples;     /* likewise for the paths of ntuples */
    const char *const *token_hosts; /* NULL-terminated names of the hosts that may receive the user's bearer token */
    const char *mount_point;        /* a directory about to be mounted on; sources are read from beneath it */
    void (*warn)(void *context, const char *message); /* told what is left out; called from any thread */
    void *warn_context;
} rnt_options;

/* Opens one folder, or one or more files, URLs and "@list" files as a chain. `options` may be NULL. */
RNT_API RNT_CHECKED rnt_status rnt_tree_open(const char *const *sources, size_t n_sources, const rnt_options *options,
                                             rnt_tree **out, rnt_error *err);

/* Makes remote fetches, running and future, fail at once. For use before closing a tree that others are reading. */
RNT_API void rnt_tree_cancel(rnt_tree *tree);

/* Everything opened from the tree must be closed first. */
RNT_API void rnt_tree_close(rnt_tree *tree);

/* Zeroes the counters of every .metrics file. */
RNT_API void rnt_tree_reset_metrics(rnt_tree *tree);

/* The ioctl, on any .metrics of a mount, by which the mount's owner has it do the same. It takes no argument. */
#define RNT_IOCTL_RESET_METRICS 0x524D

/* Sums the column files of the sources that are open now. */
RNT_API void rnt_tree_usage(rnt_tree *tree, uint64_t *bytes, uint64_t *n_files);

/* Cuts from `source`, in place, what a URL may hold in secret: its user, password and query. */
RNT_API void rnt_source_redact(char *source);

typedef enum rnt_node_kind {
    RNT_NODE_DIRECTORY, /* any directory but the next two */
    RNT_NODE_FOLDER,    /* mirrors a directory on disk, so its entries can change */
    RNT_NODE_NTUPLE,    /* the directory of an ntuple or attribute set */
    RNT_NODE_COLUMN,    /* this and all kinds below are files */
    RNT_NODE_SCHEMA,
    RNT_NODE_NPY,
    RNT_NODE_ARROW,
    RNT_NODE_METRICS, /* the only file whose bytes change; its size does not */
} rnt_node_kind;

static inline bool rnt_node_is_directory(rnt_node_kind kind)
{
    return kind < RNT_NODE_COLUMN;
}

/* The type of the elements of a column file. */
typedef enum rnt_type {
    RNT_TYPE_NONE,
    RNT_TYPE_BOOL,
    RNT_TYPE_CHAR,
    RNT_TYPE_BYTE,
    RNT_TYPE_I8,
    RNT_TYPE_U8,
    RNT_TYPE_I16,
    RNT_TYPE_U16,
    RNT_TYPE_I32,
    RNT_TYPE_U32,
    RNT_TYPE_I64,
    RNT_TYPE_U64,
    RNT_TYPE_F32,
    RNT_TYPE_F64,
} rnt_type;

typedef struct rnt_type_info {
    const char *suffix;    /* of a value file: "f32" */
    const char *dtype;     /* NumPy's: "<f4" */
    const char *type_name; /* of a field: "float" */
    unsigned bytes;
} rnt_type_info;

/* NULL for RNT_TYPE_NONE and for values past the last type. */
RNT_API const rnt_type_info *rnt_type_describe(rnt_type type);

typedef struct rnt_stat {
    rnt_id id;
    rnt_node_kind kind;
    rnt_type type; /* of a column file */
    uint64_t bytes;
    uint32_t n_links;
    uint32_t uid, gid, mode; /* who may read the source; `mode` holds permission bits only */
    int64_t mtime_seconds;
    uint32_t mtime_nanoseconds;
    bool may_change; /* a folder or one of its entries: a later look may find another status or id */
} rnt_stat;

/* These decode no page. `path` is relative to `directory`, its parts separated by slashes. */
RNT_API RNT_CHECKED rnt_status rnt_tree_stat(rnt_tree *tree, rnt_id id, rnt_stat *out, rnt_error *err);
RNT_API RNT_CHECKED rnt_status rnt_tree_lookup(rnt_tree *tree, rnt_id directory, const char *path, rnt_stat *out,
                                               rnt_error *err);

typedef struct rnt_entry {
    const char *name;
    rnt_stat stat;
    bool sized; /* if not, `stat.bytes` takes work to find, and only rnt_tree_stat gives it */
} rnt_entry;

/* A directory's entries at one moment, sorted by name, without "." and "..". */
typedef struct rnt_listing {
    rnt_id parent; /* the root is its own parent */
    size_t n_entries;
    rnt_entry *entries;
} rnt_listing;

RNT_API RNT_CHECKED rnt_status rnt_listing_open(rnt_tree *tree, rnt_id directory, rnt_listing **out, rnt_error *err);
RNT_API void rnt_listing_close(rnt_listing *listing);

/* ---- Files ---- */

typedef struct rnt_file rnt_file;

typedef enum rnt_file_flags {
    RNT_FILE_SEQUENTIAL = 1, /* reads will run from front to back: decode ahead from the first one */
    RNT_FILE_ONCE = 2,       /* bytes will not be read again: reuse their pages' memory first */
} rnt_file_flags;

/* `flags` combines rnt_file_flags. Opening a .metrics file takes its snapshot. */
RNT_API RNT_CHECKED rnt_status rnt_file_open(rnt_tree *tree, rnt_id id, unsigned flags, rnt_file **out, rnt_error *err);
RNT_API void rnt_file_close(rnt_file *file);
RNT_API uint64_t rnt_file_bytes(const rnt_file *file);

/* How far a cache above the library may read ahead in this file before it mostly fetches what nobody wants. */
RNT_API uint64_t rnt_file_readahead_bytes(const rnt_file *file);

/* Fills `buffer` with `bytes` bytes from `offset`, or with all up to the end of the file, or fails as a whole. */
RNT_API RNT_CHECKED rnt_status rnt_file_read(rnt_file *file, uint64_t offset, void *buffer, size_t bytes,
                                             size_t *bytes_read, rnt_error *err);

/* Says that these bytes will be read soon, so that their pages load in the background, as far as the pool has room.
 * For many small reads from different files, which would otherwise wait in turn. The file may be closed meanwhile. */
RNT_API void rnt_file_prefetch(rnt_file *file, uint64_t offset, uint64_t bytes);

/* Laid out as struct iovec. */
typedef struct rnt_span {
    const void *data;
    size_t bytes;
} rnt_span;

#define RNT_MAX_SPANS 64

/* Receives the bytes of one read, in order. The spans last until it returns, and it must not read from the tree.
 * In a column file, spans hold whole elements if the read does. */
typedef void rnt_consumer(void *context, const rnt_span *spans, size_t n_spans);

/* rnt_file_read without the copy: calls `consume` once, on success only, with spans that point into decoded pages
 * where they can and into `scratch`, of `bytes` bytes, where not. At the end of the file there are no spans. */
RNT_API RNT_CHECKED rnt_status rnt_file_view(rnt_file *file, uint64_t offset, void *scratch, size_t bytes,
                                             rnt_consumer *consume, void *context, rnt_error *err);

/* ---- Schemas ---- */

typedef enum rnt_field_kind {
    RNT_FIELD_LEAF,     /* numbers */
    RNT_FIELD_LIST,     /* one child, the item */
    RNT_FIELD_OPTIONAL, /* a list of at most one item */
    RNT_FIELD_STRING,   /* a list of char */
    RNT_FIELD_BYTES,    /* a list of std::byte: an object in ROOT's streamer format */
    RNT_FIELD_ARRAY,    /* one child, `array_size` of it an instance; a bitset is an array of bool */
    RNT_FIELD_WRAPPER,  /* an atomic or enum: one child, which holds its values */
    RNT_FIELD_RECORD,   /* a child for each member and base class */
    RNT_FIELD_VARIANT,  /* a child for each alternative */
} rnt_field_kind;

/* How a column is stored. */
typedef struct rnt_encoding {
    const char *type; /* the specification's name for the column type: "SplitReal32" */
    unsigned bits;
    bool has_range;
    double min, max;
} rnt_encoding;

typedef struct rnt_field {
    const char *name; /* as stored */
    const char *stem; /* the path of its files from the ntuple's directory, without suffix */
    const char *type_name, *type_alias, *description; /* empty where there is none */
    const char *projected_from;                       /* the stem of the source field, or NULL */
    rnt_field_kind kind;
    rnt_type type; /* of a leaf */
    uint64_t array_size;
    uint32_t type_version, type_checksum;
    bool has_type_checksum;
    bool cardinality;              /* a leaf that holds the sizes of a list */
    bool struct_of_arrays;         /* a list that ROOT holds in memory as one array for each member */
    uint64_t stored_bytes;         /* of its own pages, without those of its children; 0 if projected */
    uint64_t length;               /* instances of the field in the whole ntuple, if it has a file */
    rnt_id file;                   /* the values of a leaf, the offsets of a list, the tags of a variant; else 0 */
    rnt_id index_file;             /* of a variant */
    const char *path, *index_path; /* of those files, from the ntuple's directory */
    const rnt_encoding *encodings;
    size_t n_encodings;
    const struct rnt_field *children;
    size_t n_children;
    const struct rnt_field_detail *detail; /* the library's own */
} rnt_field;

/* One file of a chain. */
typedef struct rnt_source_info {
    const char *path; /* redacted */
    const char *writer;
    uint16_t format[4]; /* epoch, major, minor, patch */
    uint64_t first_entry, n_entries;
} rnt_source_info;

typedef struct rnt_omission {
    const char *name, *reason;
} rnt_omission;

/* What .schema.json says, and a little more. */
typedef struct rnt_ntuple {
    const char *name, *description;
    uint64_t n_entries;
    const uint64_t *cluster_bounds; /* n_clusters + 1 entry numbers */
    size_t n_clusters;
    const rnt_field *fields;
    size_t n_fields;
    const rnt_source_info *sources;
    size_t n_sources;
    const rnt_omission *omitted;
    size_t n_omitted;
    const uint32_t *compressions; /* each setting in use: 100 x algorithm + level */
    size_t n_compressions;
    size_t n_attribute_sets; /* in all of its sources, shown or not */
} rnt_ntuple;

/* Describes the ntuple in `directory`. All that the result points to lasts until it is closed. */
RNT_API RNT_CHECKED rnt_status rnt_ntuple_open(rnt_tree *tree, rnt_id directory, const rnt_ntuple **out,
                                               rnt_error *err);
RNT_API void rnt_ntuple_close(const rnt_ntuple *ntuple);

typedef struct rnt_verify_progress {
    uint64_t bytes_done, bytes_total;     /* of pages as stored */
    uint64_t n_pages, n_without_checksum; /* in all; a changed value in one of the latter goes unnoticed */
} rnt_verify_progress;

/* Called by one thread at a time as pages are checked. `fault` names a damaged one, or is NULL. */
typedef void rnt_verify_report(void *context, const rnt_verify_progress *progress, const char *fault);

/* Reads and decodes every page of the ntuple's fields, in parallel, and checks checksums, offsets and variant tags.
 * Damage goes to `report`, unless that is NULL, and does not stop the run; the status is then that of the first fault.
 */
RNT_API RNT_CHECKED rnt_status rnt_ntuple_verify(const rnt_ntuple *ntuple, rnt_verify_report *report, void *context,
                                                 rnt_error *err);

/* ---- Writing ---- */

typedef enum rnt_codec {
    RNT_CODEC_DEFAULT, /* zstd; for rnt_merge, whatever each page has */
    RNT_CODEC_NONE,
    RNT_CODEC_ZSTD,
    RNT_CODEC_ZLIB,
    RNT_CODEC_LZ4,
    RNT_CODEC_LZMA,
} rnt_codec;

typedef struct rnt_compression {
    rnt_codec codec;
    unsigned level; /* the codec's own: up to 19 for zstd and 9 for the others; 0 selects 1 */
} rnt_compression;

typedef enum rnt_write_mode {
    RNT_WRITE_NEW,    /* a ROOT file, which appears under its name once it is complete and synced */
    RNT_WRITE_BARE,   /* likewise, but ROOT's bare container, which holds one ntuple and no keys */
    RNT_WRITE_APPEND, /* into the top directory of a ROOT file, or into a new one if there is none */
} rnt_write_mode;

/* Zero in any member selects its default. */
typedef struct rnt_write_options {
    rnt_write_mode mode;
    bool replace; /* an existing file; when appending, give an existing ntuple a new cycle */
    rnt_compression compression;
    size_t page_bytes;      /* of the values of one page, at most; 1 MiB, and no more than 256 MiB */
    uint64_t cluster_bytes; /* to aim for, as stored; 128 MiB. Before compression, ten times that at most. */
    unsigned threads;       /* that compress, the caller among them; the CPUs the process may use, up to 32 */
    bool unbuffered;        /* a writer stores each page when it is full, and holds one for each column */
    rnt_span streamer_info; /* ROOT's description of the classes in streamer fields */
} rnt_write_options;

/* ROOT's write counters. Times are in nanoseconds, summed over threads. */
typedef struct rnt_write_metrics {
    uint64_t n_page_committed;                /* nPageCommitted */
    uint64_t sz_write_payload;                /* szWritePayload: of pages as stored, those that are shared once */
    uint64_t sz_zip;                          /* szZip: of pages before compression */
    uint64_t time_wall_write, time_cpu_write; /* timeWallWrite, timeCpuWrite */
    uint64_t time_wall_zip, time_cpu_zip;     /* timeWallZip, timeCpuZip */
} rnt_write_metrics;

/* Writes one ntuple. For one thread at a time. After a failure every further call fails. */
typedef struct rnt_writer rnt_writer;

/* Takes the name, description and fields of `schema`, which it borrows until it returns: the result of
 * rnt_ntuple_open, or one filled in by hand. A field needs its `name` and `kind`, a leaf its `type`, an array its
 * `array_size`, and all but leaves, strings and streamer fields their children. Items and alternatives need no name.
 * A NULL `type_name` stands for the standard library's type, or for an untyped record. `projected_from` must be set
 * on all fields of a top-level field or on none. A single encoding is used, even if it loses precision; with none or
 * several, the column is split and has full precision. `options` may be NULL. */
RNT_API RNT_CHECKED rnt_status rnt_writer_open(const char *path, const rnt_ntuple *schema,
                                               const rnt_write_options *options, rnt_writer **out, rnt_error *err);

/* Without a successful rnt_writer_commit, leaves no new file and an existing one as it was. */
RNT_API void rnt_writer_close(rnt_writer *writer);

/* A column goes by the path that its file has in a mount: "jets.offsets", "jets/pt.f32", "shape.tags". */
RNT_API RNT_CHECKED rnt_status rnt_writer_find_column(const rnt_writer *writer, const char *path, uint32_t *column,
                                                      rnt_error *err);

/* Copies the next `n` elements of a column's file. Offsets count over the whole ntuple and go without the 0 that
 * their file starts with. A variant takes only its tags. */
RNT_API RNT_CHECKED rnt_status rnt_writer_append(rnt_writer *writer, uint32_t column, const void *elements, size_t n,
                                                 rnt_error *err);

/* Ends the column's page before it is full. */
RNT_API RNT_CHECKED rnt_status rnt_writer_commit_page(rnt_writer *writer, uint32_t column, rnt_error *err);

/* A page as it is stored: packed in the column's encoding, then compressed or not. */
typedef struct rnt_sealed_page {
    uint32_t column;
    uint32_t n_elements;
    rnt_span bytes;
    bool has_checksum; /* the last 8 of the bytes; it is verified, or else added */
} rnt_sealed_page;

/* Each page follows what its column has so far. In one cluster, a variant takes sealed pages or tags, not both. */
RNT_API RNT_CHECKED rnt_status rnt_writer_commit_sealed_page(rnt_writer *writer, const rnt_sealed_page *page,
                                                             rnt_error *err);
RNT_API RNT_CHECKED rnt_status rnt_writer_commit_sealed_pages(rnt_writer *writer, const rnt_sealed_page *pages,
                                                              size_t n_pages, rnt_error *err);

/* Whether the open cluster has reached the size to aim for. Only the caller knows where an entry ends. */
RNT_API bool rnt_writer_cluster_is_full(const rnt_writer *writer);

/* Ends a cluster. Each column must have been given exactly the elements of `n_entries` more entries. */
RNT_API RNT_CHECKED rnt_status rnt_writer_commit_cluster(rnt_writer *writer, uint64_t n_entries, rnt_error *err);

/* Writes the page list of the clusters so far. The writer also does so by itself, to bound its memory. */
RNT_API RNT_CHECKED rnt_status rnt_writer_commit_cluster_group(rnt_writer *writer, rnt_error *err);

/* Completes the data set and syncs it to disk. No cluster may be open. */
RNT_API RNT_CHECKED rnt_status rnt_writer_commit(rnt_writer *writer, rnt_error *err);

RNT_API rnt_write_metrics rnt_writer_metrics(const rnt_writer *writer);

/* Stores the floating-point fields whose stem matches a glob in an encoding that may lose precision. */
typedef struct rnt_float_rule {
    const char *pattern;
    rnt_encoding encoding;
} rnt_float_rule;

typedef struct rnt_copy_options {
    rnt_write_options write;
    const char *name;                  /* of the ntuple; the one that it has, or else that of its directory */
    bool drop_attributes;              /* attribute sets cannot be written: go on without them instead of failing */
    const rnt_float_rule *float_rules; /* for rnt_pack_directory; the last that matches applies */
    size_t n_float_rules;
    void (*warn)(void *context, const char *message);
    void *warn_context;
    rnt_write_metrics *metrics; /* filled in on success, unless NULL */
} rnt_copy_options;

/* Writes the column files in `directory` as one ntuple. `options` may be NULL. */
RNT_API RNT_CHECKED rnt_status rnt_pack_directory(const char *directory, const char *path,
                                                  const rnt_copy_options *options, rnt_error *err);

/* Writes each of `n` open ntuples, with all the files of its chain, by copying pages. `options` may be NULL. */
RNT_API RNT_CHECKED rnt_status rnt_merge(const rnt_ntuple *const *ntuples, size_t n, const char *path,
                                         const rnt_copy_options *options, rnt_error *err);

/* ---- Names ---- */

#define RNT_MAX_NAME_BYTES 233

/* Writes the file name that stands for a field or ntuple called `name`, of `bytes` bytes, with a closing NUL. */
RNT_API void rnt_name_escape(const char *name, size_t bytes, char out[RNT_MAX_NAME_BYTES]);

/* Names and strings are as stored, and need not be UTF-8. Gives the length and code of the character that starts
 * `text`, of `bytes` bytes and at least one; or 0 if that is not well-formed. */
RNT_API size_t rnt_utf8_decode(const char *text, size_t bytes, uint32_t *code);

#ifdef __cplusplus
}
#endif

#endif
