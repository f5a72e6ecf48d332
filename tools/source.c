#include "source.h"

#include "stream.h"
#include "suggest.h"

#include <fnmatch.h>
#include <unistd.h>

/* ---- Walking ---- */

typedef struct walker {
    rnt_tree *tree;
    source_visitor *visit;
    void *context;
    text path;
} walker;

static rnt_status walk(walker *self, rnt_id id, rnt_node_kind kind, bool in_ntuple, rnt_error *err)
{
    source_find found = {.path = text_string(&self->path), .id = id, .is_attribute_set = in_ntuple};
    rnt_listing *listing = NULL;
    bool is_ntuple = kind == RNT_NODE_NTUPLE;
    found.status = rnt_listing_open(self->tree, id, &listing, &found.why);
    if (found.status == RNT_OK && is_ntuple)
        found.status = rnt_ntuple_open(self->tree, id, &found.ntuple, &found.why);
    rnt_status status = is_ntuple || !listing ? self->visit(self->context, &found, err) : RNT_OK;
    size_t path_bytes = self->path.bytes;
    for (size_t i = 0; listing && i < listing->n_entries && status == RNT_OK; i++) {
        const rnt_entry *entry = &listing->entries[i];
        if (!rnt_node_is_directory(entry->stat.kind) ||
            (is_ntuple ? strcmp(entry->name, ".attributes") != 0 : *entry->name == '.'))
            continue;
        text_printf(&self->path, "%s%s", path_bytes ? "/" : "", entry->name);
        status = walk(self, entry->stat.id, entry->stat.kind, in_ntuple || is_ntuple, err);
        self->path.bytes = path_bytes;
    }
    rnt_ntuple_close(found.ntuple);
    rnt_listing_close(listing);
    return status;
}

rnt_status source_walk(rnt_tree *tree, source_visitor *visit, void *context, rnt_error *err)
{
    walker self = {tree, visit, context, {0}};
    rnt_status status = walk(&self, RNT_ROOT_ID, RNT_NODE_DIRECTORY, false, err);
    text_clear(&self.path);
    return status;
}

bool source_is_folder(rnt_tree *tree)
{
    rnt_stat root;
    return rnt_tree_stat(tree, RNT_ROOT_ID, &root, NULL) == RNT_OK && root.kind == RNT_NODE_FOLDER;
}

typedef struct census {
    size_t n;
    source_find last;
    text paths;
} census;

static rnt_status count_ntuple(void *context, const source_find *found, rnt_error *err)
{
    (void)err;
    census *self = context;
    if (!found->is_attribute_set) {
        text_printf(&self->paths, "%s%s", self->n++ ? ", " : "", found->path);
        self->last = *found;
    }
    return RNT_OK;
}

rnt_status source_only_ntuple(rnt_tree *tree, rnt_id *out, rnt_error *err)
{
    enum { LISTED_BYTES = 800 };
    census all = {0};
    rnt_status status = source_walk(tree, count_ntuple, &all, err);
    if (status == RNT_OK && all.n > 1)
        status = cli_fail(err, RNT_EINVAL, "the source has %zu ntuples; %s: %.*s%s", all.n,
                          source_is_folder(tree) ? "name files instead of the folder" : "choose one with --ntuple",
                          LISTED_BYTES, text_string(&all.paths), all.paths.bytes > LISTED_BYTES ? "..." : "");
    else if (status == RNT_OK && !all.n)
        status = cli_fail(err, RNT_ENOENT, "the source has no ntuple");
    else if (status == RNT_OK)
        status = cli_fail(err, all.last.status, "%s", all.last.why.message);
    text_clear(&all.paths);
    *out = all.last.id;
    return status;
}

/* ---- Typos ---- */

/* The search for one pattern of --field or --ntuple. */
typedef struct search {
    suggestion nearest;
    bool of_fields, in_folder, matched;
} search;

static void consider(search *self, const char *name)
{
    self->matched |= strcmp(self->nearest.typed, name) == 0 || fnmatch(self->nearest.typed, name, FNM_PATHNAME) == 0;
    suggest_consider(&self->nearest, name);
    const char *slash = strrchr(name, '/');
    if (slash)
        suggest_consider_as(&self->nearest, name, slash + 1, strlen(slash + 1));
}

static void consider_fields(search *self, const rnt_field *fields, size_t n_fields)
{
    for (size_t i = 0; i < n_fields; i++) {
        consider(self, fields[i].stem);
        consider_fields(self, fields[i].children, fields[i].n_children);
    }
}

static rnt_status consider_ntuple(void *context, const source_find *found, rnt_error *err)
{
    (void)err;
    search *self = context;
    if (!found->is_attribute_set && !self->of_fields) {
        consider(self, found->path);
        for (const char *slash = found->path; self->in_folder && (slash = strchr(slash, '/'));)
            consider(self, ++slash); /* the pattern applies within a file */
    } else if (!found->is_attribute_set && found->ntuple) {
        consider_fields(self, found->ntuple->fields, found->ntuple->n_fields);
    }
    return self->matched ? RNT_EEXIST : RNT_OK; /* ends the walk */
}

/* Whether one of the patterns matches nothing. `*out` is then its search. */
static bool find_unmatched(rnt_tree *tree, const char *const *patterns, bool of_fields, search *out)
{
    for (; patterns && *patterns; patterns++) {
        *out = (search){.nearest.typed = *patterns, .of_fields = of_fields, .in_folder = source_is_folder(tree)};
        if (source_walk(tree, consider_ntuple, out, &(rnt_error){""}) == RNT_OK)
            return true;
    }
    return false;
}

/* The library opens the files of a folder only on use, so it cannot refuse a pattern that none of them matches. */
static rnt_status check_patterns(const cli_job *job, const char *folder, rnt_error *err)
{
    search failed;
    if (!find_unmatched(job->tree, job->options.ntuples, false, &failed) &&
        !find_unmatched(job->tree, job->options.fields, true, &failed))
        return RNT_OK;
    return cli_fail(err, RNT_ENOENT, "%s: no %s matches %s", folder, failed.of_fields ? "field" : "ntuple",
                    failed.nearest.typed);
}

/* Opens the sources again without the patterns for fields, or without any, to see what could have been meant. Returns
 * whether one of those patterns matches nothing. */
static bool explain_patterns(rnt_options options, const char *const *sources, size_t n, bool of_fields, rnt_error *err)
{
    const char *const *patterns = of_fields ? options.fields : options.ntuples;
    options.fields = NULL;
    options.ntuples = of_fields ? options.ntuples : NULL;
    options.warn = NULL;
    rnt_tree *tree;
    if (!patterns || rnt_tree_open(sources, n, &options, &tree, NULL) != RNT_OK)
        return false;
    search failed;
    bool found = find_unmatched(tree, patterns, of_fields, &failed);
    if (found)
        suggest_explain(&failed.nearest, "", err);
    rnt_tree_close(tree);
    return found;
}

/* Follows `path` from `directory`, taking the nearest name at each step, and adds the names to `out`. */
static bool correct_path(rnt_tree *tree, rnt_id directory, const char *path, text *out)
{
    TEXT_AUTO part = {0};
    rnt_stat step = {.id = directory};
    for (path += strspn(path, "/"); *path; path += part.bytes + strspn(path + part.bytes, "/")) {
        part.bytes = 0;
        text_append(&part, path, strcspn(path, "/"));
        suggestion nearest = {.typed = text_string(&part)}, by_stem = {0};
        rnt_listing *listing;
        if (rnt_listing_open(tree, step.id, &listing, NULL) != RNT_OK)
            return false;
        TEXT_AUTO stem = {0};
        text_append(&stem, part.data, strcspn(part.data, "."));
        by_stem.typed = text_string(&stem);
        for (const rnt_entry *entry = listing->entries; entry < listing->entries + listing->n_entries; entry++) {
            if (path[part.bytes] && !rnt_node_is_directory(entry->stat.kind))
                continue;
            suggest_consider(&nearest, entry->name);
            if (stem.bytes && *entry->name != '.')
                suggest_consider_as(&by_stem, entry->name, entry->name, strcspn(entry->name, "."));
        }
        rnt_listing_close(listing);
        bool stem_is_nearer = *by_stem.best && (!*nearest.best || (!by_stem.distance && nearest.distance > 1));
        const char *name = stem_is_nearer ? by_stem.best : nearest.best;
        if (!*name || rnt_tree_lookup(tree, step.id, name, &step, NULL) != RNT_OK)
            return false;
        text_printf(out, "%s%s", out->bytes ? "/" : "", name);
    }
    return true;
}

static void explain_path(rnt_tree *tree, const char *path, rnt_error *err)
{
    TEXT_AUTO corrected = {0};
    bool found = correct_path(tree, RNT_ROOT_ID, path, &corrected);
    rnt_listing *root = NULL;
    if (!found && rnt_listing_open(tree, RNT_ROOT_ID, &root, NULL) != RNT_OK)
        return;
    for (size_t i = 0; !found && i < root->n_entries; i++) { /* the name of the ntuple may have been left out */
        corrected.bytes = 0;
        text_add(&corrected, root->entries[i].name);
        found = root->entries[i].stat.kind == RNT_NODE_NTUPLE &&
                correct_path(tree, root->entries[i].stat.id, path, &corrected);
    }
    rnt_listing_close(root);
    if (found)
        cli_explain(err, "; did you mean %s?", text_string(&corrected));
}

rnt_status source_lookup_file(rnt_tree *tree, const char *path, rnt_stat *out, rnt_error *err)
{
    rnt_status status = rnt_tree_lookup(tree, RNT_ROOT_ID, path, out, err);
    if (status == RNT_ENOENT)
        explain_path(tree, path, err);
    if (status == RNT_OK && rnt_node_is_directory(out->kind))
        return cli_fail(err, RNT_EINVAL, "%s: is a directory; rntuple ls --paths lists the files", path);
    return status;
}

/* ---- Opening ---- */

static void warn(void *context, const char *message)
{
    (void)context;
    cli_say("warning: %s", message);
}

rnt_status source_open(cli_job *job, const char *const *sources, size_t n, rnt_error *err)
{
    job->options.warn = warn;
    rnt_status status = rnt_tree_open(sources, n, &job->options, &job->tree, err);
    if (status == RNT_OK && source_is_folder(job->tree))
        status = check_patterns(job, *sources, err);
    if (status == RNT_ENOENT && !explain_patterns(job->options, sources, n, false, err))
        explain_patterns(job->options, sources, n, true, err);
    return status;
}

static rnt_status print_to_stderr(void *context, const void *data, size_t bytes, rnt_error *err)
{
    (void)context;
    return cli_write(STDERR_FILENO, data, bytes) ? RNT_OK : cli_fail_errno(err, "standard error");
}

void source_print_metrics(const cli_job *job)
{
    rnt_stat metrics;
    rnt_error error;
    if (job->tree && job->metrics &&
        (rnt_tree_lookup(job->tree, RNT_ROOT_ID, ".metrics", &metrics, &error) != RNT_OK ||
         stream_file(job->tree, metrics.id, print_to_stderr, NULL, &error) != RNT_OK))
        warn(NULL, error.message);
}
