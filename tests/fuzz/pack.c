/* A directory for rnt_pack_directory, and perhaps a file to append to. What it accepts must verify, and give back each
 * column file as it was. What it refuses must change nothing. */
#include "base/arith.h"
#include "base/scope.h"
#include "pack_input.h"
#include "target.h"
#include "walk.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>

enum { MAX_FILE_BYTES = 1 << 17 }; /* twice the longest input, so that the walk reads column files whole */
enum { UNCOMPRESSED = 1, SMALL_PAGES = 2, SMALL_CLUSTERS = 4, BARE = 8, LOSSY = 16, LINKS = 32 };

RNT_DEFINE_AUTO(rnt_tree, rnt_tree_close)

static void require(bool holds, const char *where, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "%s: %s\n", where, what);
    abort();
}

/* Whether pack must store or refuse the file. All other paths, bar that of the schema, are left out of the directory,
 * and so is any that would lead out of it. */
static bool is_visible(const char *path)
{
    return *path && *path != '.' && *path != '/' && !strstr(path, "/.");
}

/* Links to `twin` instead, unless that is NULL. */
static bool write_file(int directory, input_file *file, const input_file *twin)
{
    for (char *slash = file->path; (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = '\0';
        mkdirat(directory, file->path, 0700);
    }
    if (twin)
        return linkat(directory, twin->path, directory, file->path, 0) == 0;
    RNT_AUTO_CLOSE int fd = openat(directory, file->path, O_WRONLY | O_CREAT | O_EXCL, 0600);
    require(fd < 0 || write(fd, file->data, file->bytes) == (ssize_t)file->bytes, file->path, "cannot be written");
    return fd >= 0;
}

static bool have_same_bytes(const input_file *a, const input_file *b)
{
    return a->bytes == b->bytes && (!a->bytes || memcmp(a->data, b->data, a->bytes) == 0);
}

/* Returns the number of column files. */
static size_t write_directory(const char *path, const uint8_t *data, size_t bytes, input_file *existing)
{
    RNT_AUTO_CLOSE int directory = mkdir(path, 0700) == 0 ? open(path, O_RDONLY | O_DIRECTORY) : -1;
    require(directory >= 0, path, "cannot be made");
    size_t n_columns = 0;
    input_file first = {0};
    for (input_file file = {.data = data}; next_file(&file, data + bytes);) {
        bool linked = *data & LINKS && n_columns && have_same_bytes(&file, &first);
        if (strcmp(file.path, SCHEMA_PATH) == 0)
            write_file(directory, &file, NULL);
        else if (strcmp(file.path, EXISTING_PATH) == 0)
            *existing = file;
        else if (is_visible(file.path) && write_file(directory, &file, linked ? &first : NULL) && !n_columns++)
            first = file;
    }
    return n_columns;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *position)
{
    (void)status, (void)kind, (void)position;
    return remove(path);
}

typedef struct comparison {
    const char *directory;
    bool lossy;
    size_t n_columns;
} comparison;

static void compare(void *context, const char *path, const rnt_stat *status, const rnt_buf *bytes)
{
    comparison *state = context;
    if (status->kind != RNT_NODE_COLUMN)
        return;
    state->n_columns++;
    char original_path[2048];
    snprintf(original_path, sizeof original_path, "%s%s", state->directory, strchr(path, '/'));
    if (access(original_path, F_OK) != 0) /* it had its suffix in capitals, or its name escaped in another way */
        return;
    RNT_AUTO_BUF original = {0};
    load_file(original_path, &original);
    require(original.bytes == bytes->bytes, path, "has another length");
    bool rounded = state->lossy && (status->type == RNT_TYPE_F32 || status->type == RNT_TYPE_F64);
    require(rounded || !original.bytes || memcmp(original.data, bytes->data, original.bytes) == 0, path,
            "has other bytes");
}

static void read_back(const char *path, const char *name, comparison state, size_t n_columns)
{
    rnt_error error;
    RNT_AUTO(rnt_tree) *tree = NULL;
    rnt_options options = {.threads = 1, .ntuples = name ? (const char *[]){name, NULL} : NULL};
    require(rnt_tree_open(&path, 1, &options, &tree, &error) == RNT_OK, path, error.message);
    walk how = {.max_file_bytes = MAX_FILE_BYTES, .read_bytes = MAX_FILE_BYTES, .visit = compare, .context = &state};
    walk_tree(tree, &how);
    /* An array may be longer than Arrow allows. */
    bool only_arrow =
        how.n_failures == 1 && how.first_status == RNT_EUNSUPPORTED && strstr(how.first_error.message, "Arrow");
    require(!how.n_failures || only_arrow, path, how.first_error.message);
    require(state.n_columns == n_columns, path, "has another number of column files");

    rnt_listing *listing = NULL;
    require(rnt_listing_open(tree, RNT_ROOT_ID, &listing, &error) == RNT_OK, path, error.message);
    for (size_t i = 0; i < listing->n_entries; i++) {
        const rnt_ntuple *ntuple = NULL;
        if (listing->entries[i].stat.kind == RNT_NODE_NTUPLE)
            require(rnt_ntuple_open(tree, listing->entries[i].stat.id, &ntuple, &error) == RNT_OK &&
                        rnt_ntuple_verify(ntuple, NULL, NULL, &error) == RNT_OK,
                    path, error.message);
        rnt_ntuple_close(ntuple);
    }
    rnt_listing_close(listing);
}

static bool can_be_opened(const char *path)
{
    RNT_AUTO(rnt_tree) *tree = NULL;
    return rnt_tree_open(&path, 1, &(rnt_options){.threads = 1}, &tree, NULL) == RNT_OK;
}

static bool is_unchanged(const char *path, const input_file *existing)
{
    if (!existing->data)
        return access(path, F_OK) != 0;
    RNT_AUTO_BUF now = {0};
    load_file(path, &now);
    return have_same_bytes(existing, &(input_file){.data = now.data, .bytes = now.bytes});
}

static rnt_copy_options choose_options(unsigned choice)
{
    static const rnt_float_rule rules[] = {
        {"*", {.type = "Real16"}},
        {"*", {.type = "Real32Trunc", .bits = 13}},
        {"*", {.type = "Real32Quant", .bits = 11, .has_range = true, .min = -1e6, .max = 1e6}},
        {"*/*", {.type = "Real32Quant", .bits = 32, .has_range = true, .min = -1e38, .max = 1e38}},
    };
    return (rnt_copy_options){.write = {.mode = choice & BARE ? RNT_WRITE_BARE : RNT_WRITE_NEW,
                                        .compression.codec = choice & UNCOMPRESSED ? RNT_CODEC_NONE : RNT_CODEC_LZ4,
                                        .page_bytes = choice & SMALL_PAGES ? 128 : 0,
                                        .cluster_bytes = choice & SMALL_CLUSTERS ? 512 : 0,
                                        .threads = 1},
                              .float_rules = &rules[choice / 64],
                              .n_float_rules = choice & LOSSY ? 1 : 0};
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    if (!bytes || bytes > MAX_FILE_BYTES / 2)
        return 0;
    char top[] = "/dev/shm/rntuplefs-fuzz-XXXXXX", directory[64], path[64];
    require(mkdtemp(top), top, "cannot be made");
    snprintf(directory, sizeof directory, "%s/Events", top);
    snprintf(path, sizeof path, "%s/out.root", top);
    input_file existing = {0};
    size_t n_columns = write_directory(directory, data, bytes, &existing);
    rnt_copy_options options = choose_options(*data);
    if (existing.data) {
        save_file(path, existing.data, existing.bytes);
        options.write.mode = RNT_WRITE_APPEND;
        options.name = "Appended";
    }
    bool readable = !existing.data || can_be_opened(path); /* an append need not notice damage elsewhere */
    if (rnt_pack_directory(directory, path, &options, NULL) != RNT_OK)
        require(is_unchanged(path, &existing), path, "is changed by a failure");
    else if (readable)
        read_back(path, options.name, (comparison){.directory = directory, .lossy = options.n_float_rules}, n_columns);
    require(nftw(top, remove_entry, 16, FTW_DEPTH | FTW_PHYS) == 0, top, "cannot be removed");
    return 0;
}
