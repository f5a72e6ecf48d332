/* rntuple ls: ntuples and their fields, for people or as JSON. */
#include "source.h"

#include <inttypes.h>

enum { MAX_NAME_WIDTH = 48, CELL_WIDTH = 12 };

typedef struct lister {
    rnt_tree *tree;
    bool json;
    text out;
    size_t n_listed, n_unreadable;
    rnt_status first_failure;
} lister;

typedef struct sizes {
    uint64_t stored, unpacked;
} sizes;

static uint64_t file_bytes(const lister *self, rnt_id file)
{
    rnt_stat found;
    return file && rnt_tree_stat(self->tree, file, &found, NULL) == RNT_OK ? found.bytes : 0;
}

/* Of the fields and all below them. Projections of other fields count only if `projections` is set. */
static sizes measure(const lister *self, const rnt_field *fields, size_t n_fields, bool projections)
{
    sizes sum = {0};
    for (const rnt_field *field = fields; field < fields + n_fields; field++) {
        if (field->projected_from && !projections)
            continue;
        sizes below = measure(self, field->children, field->n_children, projections);
        sum.stored += field->stored_bytes + below.stored;
        sum.unpacked += file_bytes(self, field->file) + file_bytes(self, field->index_file) + below.unpacked;
    }
    return sum;
}

/* Passes the lists, arrays and wrappers that share the field's stem. The result's children are its members. */
static const rnt_field *innermost(const rnt_field *field)
{
    while (field->n_children && field->kind != RNT_FIELD_RECORD && field->kind != RNT_FIELD_VARIANT)
        field = field->children;
    return field;
}

static const char *algorithm_name(uint32_t setting)
{
    static const char *const names[] = {"default", "zlib", "lzma", "old-deflate", "lz4", "zstd"};
    return setting % 100 == 0 ? "none" : setting / 100 < CLI_COUNT(names) ? names[setting / 100] : "unknown";
}

/* ---- For people ---- */

static size_t name_width(const rnt_field *fields, size_t n_fields)
{
    size_t width = 0;
    for (const rnt_field *field = fields; field < fields + n_fields; field++) {
        size_t below = name_width(innermost(field)->children, innermost(field)->n_children);
        width = CLI_MAX(width, CLI_MAX(strlen(field->stem), below));
    }
    return CLI_MIN(width, MAX_NAME_WIDTH);
}

static void add_size_cell(text *out, uint64_t bytes)
{
    TEXT_AUTO size = {0};
    text_add_size(&size, bytes);
    text_printf(out, "%*s", CELL_WIDTH, text_string(&size));
}

static void add_rows(lister *self, const rnt_field *fields, size_t n_fields, size_t width)
{
    text *out = &self->out;
    for (const rnt_field *field = fields; field < fields + n_fields; field++) {
        text_add(out, "  ");
        size_t start = out->bytes;
        text_add_visible(out, field->stem);
        size_t used = text_width(out, start);
        text_repeat(out, " ", width - CLI_MIN(used, width));
        sizes size = measure(self, field, 1, true);
        add_size_cell(out, size.stored);
        add_size_cell(out, size.unpacked);
        text_add(out, "  ");
        text_add_visible(out, *field->type_name                 ? field->type_name
                              : field->kind == RNT_FIELD_RECORD ? "(record)"
                                                                : "(collection)");
        if (field->projected_from) {
            text_add(out, ", projected from ");
            text_add_visible(out, field->projected_from);
        }
        text_add(out, "\n");
        add_rows(self, innermost(field)->children, innermost(field)->n_children, width);
    }
}

static void add_table(lister *self, const source_find *found)
{
    text *out = &self->out;
    const rnt_ntuple *ntuple = found->ntuple;
    sizes size = measure(self, ntuple->fields, ntuple->n_fields, false);
    text_add(out, self->n_listed ? "\n" : "");
    text_add_visible(out, found->path);
    text_printf(out, ": %" PRIu64 " %s in %zu cluster%s, ", ntuple->n_entries,
                ntuple->n_entries == 1 ? "entry" : "entries", ntuple->n_clusters, ntuple->n_clusters == 1 ? "" : "s");
    text_add_size(out, size.stored);
    text_add(out, " stored, ");
    text_add_size(out, size.unpacked);
    text_add(out, " unpacked");
    for (size_t i = 0; i < ntuple->n_compressions; i++) {
        uint32_t setting = ntuple->compressions[i];
        if (setting % 100)
            text_printf(out, ", %s level %u", algorithm_name(setting), setting % 100);
        else
            text_add(out, ", uncompressed");
    }
    size_t width = name_width(ntuple->fields, ntuple->n_fields);
    width = CLI_MAX(width, strlen("FIELD"));
    text_printf(out, "\n  %-*s%*s%*s  TYPE\n", (int)width, "FIELD", CELL_WIDTH, "STORED", CELL_WIDTH, "UNPACKED");
    add_rows(self, ntuple->fields, ntuple->n_fields, width);
}

/* ---- As JSON ---- */

static void add_member(text *out, const char *before, const char *key, const char *value)
{
    text_printf(out, "%s\"%s\": ", before, key);
    text_add_json(out, value, 0);
}

static void add_sizes(text *out, sizes size)
{
    text_printf(out, ", \"stored_bytes\": %" PRIu64 ", \"unpacked_bytes\": %" PRIu64, size.stored, size.unpacked);
}

static void add_fields(lister *self, const rnt_field *fields, size_t n_fields, int indent)
{
    text *out = &self->out;
    text_add(out, ", \"fields\": [");
    for (const rnt_field *field = fields; field < fields + n_fields; field++) {
        text_printf(out, "%s\n%*s", field > fields ? "," : "", indent, "");
        add_member(out, "{", "name", field->name);
        add_member(out, ", ", "stem", field->stem);
        add_member(out, ", ", "type", field->type_name);
        if (*field->description)
            add_member(out, ", ", "description", field->description);
        if (field->projected_from)
            add_member(out, ", ", "projected_from", field->projected_from);
        add_sizes(out, measure(self, field, 1, true));
        if (innermost(field)->n_children)
            add_fields(self, innermost(field)->children, innermost(field)->n_children, indent + 1);
        text_add(out, "}");
    }
    text_add(out, "]");
}

static void add_object(lister *self, const source_find *found)
{
    text *out = &self->out;
    const rnt_ntuple *ntuple = found->ntuple;
    add_member(out, self->n_listed ? ",\n {" : "\n {", "path", found->path);
    if (!ntuple) {
        add_member(out, ", ", "error", found->why.message);
        text_add(out, "}");
        return;
    }
    add_member(out, ", ", "name", ntuple->name);
    add_member(out, ", ", "description", ntuple->description);
    text_printf(out, ", \"attribute_set\": %s, \"entries\": %" PRIu64 ", \"clusters\": %zu",
                found->is_attribute_set ? "true" : "false", ntuple->n_entries, ntuple->n_clusters);
    add_sizes(out, measure(self, ntuple->fields, ntuple->n_fields, false));
    text_add(out, ", \"compression\": [");
    for (size_t i = 0; i < ntuple->n_compressions; i++)
        text_printf(out, "%s{\"algorithm\": \"%s\", \"level\": %u}", i ? ", " : "",
                    algorithm_name(ntuple->compressions[i]), ntuple->compressions[i] % 100);
    text_add(out, "], \"omitted\": [");
    for (size_t i = 0; i < ntuple->n_omitted; i++) {
        add_member(out, i ? ", {" : "{", "name", ntuple->omitted[i].name);
        add_member(out, ", ", "reason", ntuple->omitted[i].reason);
        text_add(out, "}");
    }
    text_add(out, "]");
    add_fields(self, ntuple->fields, ntuple->n_fields, 2);
    text_add(out, "}");
}

/* ---- Walking ---- */

static void note_unreadable(lister *self, rnt_status status, const rnt_error *why)
{
    cli_say("%s", why->message);
    if (!self->n_unreadable++)
        self->first_failure = status;
}

static rnt_status list_ntuple(void *context, const source_find *found, rnt_error *err)
{
    lister *self = context;
    if (!found->ntuple)
        note_unreadable(self, found->status, &found->why);
    if (self->json)
        add_object(self, found);
    else if (found->ntuple)
        add_table(self, found);
    self->n_listed += self->out.bytes > 0;
    return text_output(&self->out, err);
}

static rnt_status list_paths(lister *self, rnt_id directory, const char *prefix, rnt_error *err)
{
    rnt_listing *listing;
    rnt_status status = rnt_listing_open(self->tree, directory, &listing, err);
    if (status != RNT_OK) {
        note_unreadable(self, status, err);
        return RNT_OK;
    }
    for (size_t i = 0; i < listing->n_entries && status == RNT_OK; i++) {
        const rnt_entry *entry = &listing->entries[i];
        bool is_directory = rnt_node_is_directory(entry->stat.kind);
        TEXT_AUTO path = {0};
        text_add(&path, prefix);
        text_add_visible(&path, entry->name);
        text_add(&path, is_directory ? "/" : "\n");
        if (is_directory)
            status = list_paths(self, entry->stat.id, text_string(&path), err);
        else
            text_append(&self->out, path.data, path.bytes);
    }
    rnt_listing_close(listing);
    return status == RNT_OK ? text_output(&self->out, err) : status;
}

enum { JSON, PATHS };

static rnt_status run_ls(cli_job *job, rnt_error *err)
{
    if (job->values[JSON] && job->values[PATHS])
        return cli_fail(err, RNT_EINVAL, "--json and --paths exclude each other");
    CLI_TRY(source_open(job, job->operands, job->n_operands, err));
    lister self = {.tree = job->tree, .json = job->values[JSON]};
    text_add(&self.out, self.json ? "{\"ntuples\": [" : "");
    rnt_status status =
        job->values[PATHS] ? list_paths(&self, RNT_ROOT_ID, "", err) : source_walk(job->tree, list_ntuple, &self, err);
    text_add(&self.out, self.json ? "]}\n" : "");
    status = status == RNT_OK ? text_output(&self.out, err) : status;
    text_clear(&self.out);
    if (status == RNT_OK && self.n_unreadable)
        return cli_fail(err, self.first_failure, "the list is incomplete: %zu could not be read", self.n_unreadable);
    return status;
}

const cli_command ls_command = {
    .name = "ls",
    .operands = "SOURCE...",
    .summary = "list ntuples and fields, with types, sizes and compression",
    .min_operands = 1,
    .options =
        {[JSON] = {"json", NULL, "print JSON"}, [PATHS] = {"paths", NULL, "print the path of every file instead"}},
    .run = run_ls,
};
