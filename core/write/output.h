/* The container that ntuples are written into: a ROOT file, new or existing, or a bare one.
 *
 * An append only adds bytes after the file's end until all of them are synced. It then changes the header, which makes
 * them part of the file, and last the directory, which makes them visible. Stopped anywhere, it leaves a sound file. */
#pragma once

#include "format/anchor.h"
#include "format/tfile.h"
#include "write/outfile.h"

enum { RNT_UUID_BYTES = 18 }; /* with its version */

typedef struct rnt_output {
    rnt_write_options options; /* settled */
    rnt_write_metrics metrics;
    rnt_outfile file;
    rnt_tfile_header header;
    rnt_tfile_directory directory;
    uint8_t header_uuid[RNT_UUID_BYTES], directory_uuid[RNT_UUID_BYTES];
    uint32_t date;
    rnt_buf old_keys, new_keys; /* as the key list has them */
    uint32_t n_old_keys, n_new_keys;
    rnt_buf gaps;   /* as the record of free segments has them, without the last */
    uint64_t blob;  /* where the open RBlob key starts, or 0 */
    rnt_text name;  /* of the ntuple in hand; borrowed */
    uint16_t cycle; /* likewise */
} rnt_output;

/* `options` may be NULL. */
RNT_CHECKED rnt_status rnt_output_open(const char *path, const rnt_write_options *options, rnt_output **out,
                                       rnt_error *err);
/* Undoes all that was not committed. */
void rnt_output_close(rnt_output *output);
RNT_DEFINE_AUTO(rnt_output, rnt_output_close)

/* `name` is borrowed until the ntuple ends. */
RNT_CHECKED rnt_status rnt_output_begin_ntuple(rnt_output *output, const char *name, rnt_error *err);
RNT_CHECKED rnt_status rnt_output_end_ntuple(rnt_output *output, const rnt_anchor *anchor, rnt_error *err);

/* Stores a page or an envelope, and says where. */
RNT_CHECKED rnt_status rnt_output_store(rnt_output *output, const void *data, size_t bytes, uint64_t *offset,
                                        rnt_error *err);

RNT_CHECKED rnt_status rnt_output_commit(rnt_output *output, rnt_error *err);
