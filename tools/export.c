/* rntuple export: the column files and schemas of the tree, as real files. */
#include "progress.h"
#include "source.h"
#include "staging.h"
#include "stream.h"

#include <fcntl.h>
#include <search.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

/* The first name under which a file with several was written. */
typedef struct first_link {
    rnt_id id;
    char path[];
} first_link;

typedef struct exporter {
    rnt_tree *tree;
    stream_queue queue; /* the columns of the ntuple in hand that are still to come */
    mode_t umask;
    text path;   /* of the entry in hand, from the root */
    void *links; /* a search tree of first_link */
    int fd;      /* of the file in hand */
    size_t n_ntuples;
    uint64_t done_bytes, total_bytes;
} exporter;

/* Here so that running out of memory, which exits, cleans up too. */
static staging stage = {.fd = -1};

static void clear_stage(void)
{
    staging_clear(&stage);
}

static rnt_status fail_here(exporter *self, rnt_error *err)
{
    return cli_fail_errno(err, "%s/%s", stage.target, text_string(&self->path));
}

/* Lets in nobody who may not read the source. Directories stay writable for their owner, who can so delete them. */
static rnt_status set_access(exporter *self, int fd, const rnt_stat *source, rnt_error *err)
{
    bool is_directory = rnt_node_is_directory(source->kind);
    mode_t all = is_directory ? 0055 : 0044, others = source->mode & all;
    if (others != all) {
        if (fchown(fd, (uid_t)-1, source->gid) != 0)
            others = 0;
        fremovexattr(fd, "system.posix_acl_access"); /* inherited entries would share the group's rights */
    }
    mode_t mode = (is_directory ? 0700 : 0400) | (others & ~self->umask);
    struct timespec times[2] = {{.tv_nsec = UTIME_OMIT}, {source->mtime_seconds, source->mtime_nanoseconds}};
    return fchmod(fd, mode) == 0 && futimens(fd, times) == 0 ? RNT_OK : fail_here(self, err);
}

static rnt_status write_piece(void *context, const void *data, size_t bytes, rnt_error *err)
{
    exporter *self = context;
    CLI_TRY(cli_check_signals(err));
    progress_report(text_string(&self->path), self->done_bytes += bytes, self->total_bytes);
    return cli_write(self->fd, data, bytes) ? RNT_OK : fail_here(self, err);
}

static int by_id(const void *a, const void *b)
{
    rnt_id x = *(const rnt_id *)a, y = *(const rnt_id *)b;
    return (x > y) - (x < y);
}

/* False for the first name of a file, and where the filesystem refuses the link; the file is then written out. */
static bool link_file(exporter *self, int directory, const rnt_entry *entry)
{
    first_link *link = cli_alloc(1, sizeof *link + self->path.bytes + 1);
    link->id = entry->stat.id;
    memcpy(link->path, self->path.data, self->path.bytes);
    first_link **first = tsearch(link, &self->links, by_id);
    if (first && *first == link)
        return false;
    free(link);
    return first && linkat(stage.fd, (*first)->path, directory, entry->name, 0) == 0;
}

static rnt_status write_file(exporter *self, int directory, const rnt_entry *entry, rnt_error *err)
{
    if (entry->stat.kind == RNT_NODE_COLUMN && self->queue.n_passed < self->queue.n_files)
        stream_queue_take(&self->queue);
    if (entry->stat.n_links > 1 && link_file(self, directory, entry))
        return RNT_OK;
    self->fd = openat(directory, entry->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (self->fd < 0)
        return fail_here(self, err);
    rnt_status status = stream_file(self->tree, entry->stat.id, write_piece, self, err);
    if (status == RNT_OK)
        status = set_access(self, self->fd, &entry->stat, err);
    return close(self->fd) != 0 && status == RNT_OK ? fail_here(self, err) : status;
}

static rnt_status fill_directory(exporter *self, int fd, const rnt_stat *source, rnt_error *err);

static rnt_status write_entry(exporter *self, int directory, const rnt_entry *entry, rnt_error *err)
{
    CLI_TRY(cli_check_signals(err));
    if (!rnt_node_is_directory(entry->stat.kind))
        return write_file(self, directory, entry, err);
    int fd = mkdirat(directory, entry->name, 0700) == 0 ? openat(directory, entry->name, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return fail_here(self, err);
    rnt_status status = fill_directory(self, fd, &entry->stat, err);
    close(fd);
    return status;
}

/* The schema comes in a second pass, so that what a killed run leaves behind lacks it. */
static bool belongs_in_pass(const rnt_entry *entry, int pass)
{
    if (pass)
        return entry->stat.kind == RNT_NODE_SCHEMA;
    return entry->stat.kind <= RNT_NODE_COLUMN && strcmp(entry->name, ".npy") != 0;
}

/* A directory that cannot be listed fails when its turn comes. */
static void queue_columns(exporter *self, rnt_id directory)
{
    rnt_listing *listing;
    if (rnt_listing_open(self->tree, directory, &listing, NULL) != RNT_OK)
        return;
    for (const rnt_entry *entry = listing->entries; entry < listing->entries + listing->n_entries; entry++) {
        if (entry->stat.kind == RNT_NODE_COLUMN)
            stream_queue_add(&self->queue, &entry->stat);
        else if (rnt_node_is_directory(entry->stat.kind))
            queue_columns(self, entry->stat.id);
    }
    rnt_listing_close(listing);
}

static rnt_status fill_directory(exporter *self, int fd, const rnt_stat *source, rnt_error *err)
{
    rnt_listing *listing;
    CLI_TRY(rnt_listing_open(self->tree, source->id, &listing, err));
    self->n_ntuples += source->kind == RNT_NODE_NTUPLE;
    if (source->kind == RNT_NODE_NTUPLE && self->queue.n_passed == self->queue.n_files) {
        stream_queue_clear(&self->queue);
        queue_columns(self, source->id);
    }
    rnt_status status = RNT_OK;
    size_t path_bytes = self->path.bytes;
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < listing->n_entries && status == RNT_OK; i++) {
            if (!belongs_in_pass(&listing->entries[i], pass))
                continue;
            text_printf(&self->path, "%s%s", path_bytes ? "/" : "", listing->entries[i].name);
            status = write_entry(self, fd, &listing->entries[i], err);
            self->path.bytes = path_bytes;
        }
    }
    rnt_listing_close(listing);
    return status == RNT_OK ? set_access(self, fd, source, err) : status;
}

static rnt_status export_tree(exporter *self, const char *target, rnt_error *err)
{
    rnt_stat root;
    uint64_t n_files;
    CLI_TRY(rnt_tree_stat(self->tree, RNT_ROOT_ID, &root, err));
    rnt_tree_usage(self->tree, &self->total_bytes, &n_files);
    CLI_TRY(staging_init(&stage, target, err));
    CLI_TRY(fill_directory(self, stage.fd, &root, err));
    return self->n_ntuples ? staging_commit(&stage, err) : cli_fail(err, RNT_ENOENT, "found no ntuple to export");
}

static rnt_status run_export(cli_job *job, rnt_error *err)
{
    CLI_TRY(source_open(job, job->operands, job->n_operands - 1, err));
    exporter self = {.tree = job->tree, .queue.tree = job->tree, .umask = umask(0077)};
    cli_defer_signals();
    atexit(clear_stage);
    rnt_status status = export_tree(&self, job->operands[job->n_operands - 1], err);
    clear_stage();
    tdestroy(self.links, free);
    stream_queue_clear(&self.queue);
    text_clear(&self.path);
    return status;
}

const cli_command export_command = {
    .name = "export",
    .operands = "SOURCE... DIR",
    .summary = "write the column files and schemas into a new or empty directory",
    .min_operands = 2,
    .run = run_export,
};
