#include "copy/directory.h"

#include "base/bounds.h"
#include "format/stem.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The files of one stem, of which the outer lists have taken `n_lists` offsets. */
typedef struct spot {
    rnt_flat_files *files;
    const rnt_flat_listing *listing;
    const char *name; /* the last part of the stem */
    unsigned n_lists, depth;
} spot;

static const char *stem_of(const spot *at)
{
    return rnt_arena_join(&at->files->arena, at->listing->path, *at->listing->path ? "/" : "", at->name);
}

static rnt_flat_entry *find(const spot *at, const char *suffix)
{
    return rnt_flat_listing_find(at->listing, at->name, suffix);
}

static rnt_status take_file(const spot *at, const char *stem, const char *suffix, size_t element_bytes, rnt_id *id,
                            const char **path, rnt_error *err)
{
    rnt_flat_entry *entry = find(at, suffix);
    if (!entry)
        return rnt_fail(err, RNT_ENOENT, "%s.%s: the file is missing, but the field's other files need it", stem,
                        suffix);
    entry->used = true;
    *path = entry->path;
    return rnt_flat_files_add(at->files, entry->path, element_bytes, id, err);
}

/* The field is not what its hint says, so the writer will name its type. */
static void forget_type(rnt_field *field)
{
    field->type_name = field->type_alias = NULL;
    field->type_version = 0;
    field->has_type_checksum = field->struct_of_arrays = field->cardinality = false;
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool names_type(const rnt_field *leaf, rnt_type type, bool *cardinality)
{
    const char *name = leaf->type_name ? leaf->type_name : "", *wanted = rnt_type_describe(type)->type_name;
    const char *counted = type == RNT_TYPE_U32 || type == RNT_TYPE_U64 ? strstr(name, "RNTupleCardinality<") : NULL;
    *cardinality = counted && strstr(counted, wanted);
    return *cardinality || strcmp(name, wanted) == 0;
}

static rnt_status fail_unknown(const rnt_flat_entry *entry, rnt_error *err)
{
    return rnt_fail(err, RNT_EINVAL,
                    "%s: not a column file, or one that does not fit the others of its field or .schema.json",
                    entry->path);
}

/* The suffix of the file decides the type. */
static rnt_status read_leaf(const spot *at, rnt_field *out, rnt_error *err)
{
    rnt_type hinted = RNT_TYPE_NONE, found = RNT_TYPE_NONE;
    for (rnt_type type = RNT_TYPE_BOOL; rnt_type_describe(type); type++) {
        bool cardinality;
        if (names_type(out, type, &cardinality)) {
            hinted = type;
            out->cardinality = cardinality;
        }
        if ((!found || type == hinted) && find(at, rnt_type_describe(type)->suffix))
            found = type;
    }
    if (!found && find(at, NULL))
        return fail_unknown(find(at, NULL), err);
    if (!found && !hinted)
        return rnt_fail(err, RNT_ENOENT, "%s: the file with its values is missing", out->stem);
    if (found && found != hinted)
        forget_type(out);
    out->type = found ? found : hinted;
    const rnt_type_info *info = rnt_type_describe(out->type);
    return take_file(at, out->stem, info->suffix, info->bytes, &out->file, &out->path, err);
}

/* Whether the name of a standard container agrees with its size and with a fundamental item. */
static bool name_fits_item(const rnt_field *field)
{
    static const char *const templates[] = {"std::vector<", "ROOT::VecOps::RVec<", "std::optional<", "std::array<"};
    const rnt_field *item = field->children;
    const char *name = field->type_name,
               *size = name ? strrchr(name, starts_with(name, "std::bitset<") ? '<' : ',') : NULL;
    if (!name || !item->type_name)
        return false;
    if (field->kind == RNT_FIELD_ARRAY && size && strtoull(size + 1, NULL, 10) != field->array_size)
        return false;
    for (size_t i = 0; i < RNT_COUNT(templates) && item->kind == RNT_FIELD_LEAF; i++)
        if (starts_with(name, templates[i]))
            return starts_with(name + strlen(templates[i]), item->type_name);
    return true;
}

static rnt_status read_field(spot at, const rnt_field *hint, rnt_field *out, rnt_error *err);

static rnt_status read_item(spot at, const rnt_field *hint, rnt_field *out, rnt_error *err)
{
    char suffix[RNT_OFFSETS_SUFFIX_BYTES];
    if (out->kind != RNT_FIELD_ARRAY && out->kind != RNT_FIELD_WRAPPER) {
        RNT_TRY(take_file(&at, out->stem, rnt_offsets_suffix(at.n_lists, suffix), sizeof(int64_t), &out->file,
                          &out->path, err));
        at.n_lists++;
    }
    if (out->kind == RNT_FIELD_BYTES)
        return rnt_fail(
            err, RNT_EUNSUPPORTED,
            "%s: a streamer field cannot be packed without ROOT's description of its class; merge keeps that",
            out->path);
    rnt_field *item = rnt_arena_alloc(&at.files->arena, 1, sizeof *item);
    RNT_TRY_ALLOC(out->children = item, err);
    out->n_children = 1;
    RNT_TRY(read_field(at, hint ? hint->children : NULL, item, err));
    bool of_char = item->kind == RNT_FIELD_LEAF && item->type == RNT_TYPE_CHAR;
    if (!hint || out->kind == RNT_FIELD_STRING)
        out->kind = of_char ? RNT_FIELD_STRING : RNT_FIELD_LIST;
    if (name_fits_item(out))
        return RNT_OK;
    if (out->kind == RNT_FIELD_WRAPPER && !item->type_name) {
        item->description = out->description;
        *out = *item;
    }
    forget_type(out);
    return RNT_OK;
}

static bool has_files(const rnt_field *hint)
{
    bool any = hint->kind <= RNT_FIELD_BYTES || hint->kind == RNT_FIELD_VARIANT;
    for (size_t i = 0; i < hint->n_children && !any; i++)
        any = has_files(&hint->children[i]);
    return any;
}

/* A percent sign that two hex digits do not follow stands for itself. */
static const char *unescape(rnt_arena *arena, const char *escaped)
{
    char *name = rnt_arena_alloc(arena, strlen(escaped) + 1, 1);
    for (size_t n = 0; name && *escaped; n++) {
        bool coded = *escaped == '%' && isxdigit((unsigned char)escaped[1]) && isxdigit((unsigned char)escaped[2]);
        long code = coded ? strtol((char[]){escaped[1], escaped[2], '\0'}, NULL, 16) : 0;
        name[n] = (char)(code ? code : *escaped);
        escaped += code ? 3 : 1;
    }
    return name;
}

static rnt_status add_member(spot at, const char *name, const rnt_field *hint, rnt_buf *members, rnt_error *err)
{
    rnt_field member;
    RNT_TRY_ALLOC(at.name && name, err);
    RNT_TRY(read_field(at, hint, &member, err));
    member.name = name;
    RNT_TRY_ALLOC(RNT_BUF_PUSH(members, member), err);
    const rnt_flat_entry *rest = find(&at, NULL);
    return rest ? fail_unknown(rest, err) : RNT_OK;
}

/* The hinted members whose files are there, then those that only files tell of. */
static rnt_status list_members(spot at, const rnt_field *hint, rnt_buf *members, bool *as_hinted, rnt_error *err)
{
    rnt_arena *arena = &at.files->arena;
    size_t n_hinted = hint ? hint->n_children : 0;
    bool all_there = true;
    for (size_t i = 0; i < n_hinted; i++) {
        RNT_TRY_ALLOC(at.name = rnt_name_join(arena, NULL, rnt_text_of(hint->children[i].name)), err);
        all_there &= find(&at, NULL) || !has_files(&hint->children[i]);
    }
    for (size_t i = 0; i < n_hinted; i++) {
        RNT_TRY_ALLOC(at.name = rnt_name_join(arena, NULL, rnt_text_of(hint->children[i].name)), err);
        if (all_there || find(&at, NULL))
            RNT_TRY(add_member(at, hint->children[i].name, &hint->children[i], members, err));
    }
    for (size_t i = 0; i < at.listing->n_entries; i++) {
        at.name = at.listing->entries[i].stem;
        if (!at.listing->entries[i].used)
            RNT_TRY(add_member(at, unescape(arena, at.name), NULL, members, err));
    }
    *as_hinted = all_there && RNT_BUF_COUNT(members, rnt_field) == n_hinted;
    return RNT_OK;
}

static rnt_status list_alternatives(spot at, const rnt_field *hint, rnt_buf *members, bool *as_hinted, rnt_error *err)
{
    size_t n_hinted = hint ? hint->n_children : 0, i = 0;
    for (;; i++) {
        RNT_TRY_ALLOC(at.name = rnt_arena_printf(&at.files->arena, "_%zu", i), err);
        if (i >= n_hinted && !find(&at, NULL))
            break;
        RNT_TRY(add_member(at, at.name, i < n_hinted ? &hint->children[i] : NULL, members, err));
    }
    *as_hinted = i == n_hinted;
    for (i = 0; i < at.listing->n_entries; i++)
        if (!at.listing->entries[i].used)
            return rnt_fail(err, RNT_EINVAL,
                            "%s: the alternatives of a variant are _0, _1 and so on, and %s is missing",
                            at.listing->entries[i].path, at.name);
    return RNT_OK;
}

static rnt_status read_members(spot at, const rnt_field *hint, rnt_field *out, rnt_error *err)
{
    RNT_AUTO_BUF members = {0};
    bool as_hinted;
    at.n_lists = 0;
    RNT_TRY((out->kind == RNT_FIELD_VARIANT ? list_alternatives : list_members)(at, hint, &members, &as_hinted, err));
    RNT_TRY_ALLOC(out->children = rnt_arena_copy(&at.files->arena, members.data, members.bytes), err);
    out->n_children = RNT_BUF_COUNT(&members, rnt_field);
    for (size_t i = 0; i < out->n_children; i++)
        as_hinted &= out->children[i].type_name != NULL;
    if (!as_hinted)
        forget_type(out);
    return RNT_OK;
}

static rnt_status read_subdirectory(spot at, const rnt_field *hint, rnt_field *out, rnt_error *err)
{
    if (out->kind == RNT_FIELD_VARIANT) {
        RNT_TRY(take_file(&at, out->stem, "tags", 1, &out->file, &out->path, err));
        RNT_TRY(take_file(&at, out->stem, "index", sizeof(int64_t), &out->index_file, &out->index_path, err));
    }
    rnt_flat_listing listing = {.path = out->stem};
    rnt_flat_entry *entry = find(&at, "");
    if (entry) {
        const char *schema = rnt_arena_join(&at.files->arena, entry->path, "/", ".schema.json");
        RNT_TRY_ALLOC(schema, err);
        if (faccessat(at.files->directory_fd, schema, F_OK, 0) == 0)
            return rnt_fail(err, RNT_EINVAL, "%s has a .schema.json, so it is an ntuple: pack that directory itself",
                            entry->path);
        entry->used = true;
        RNT_TRY(rnt_flat_files_list(at.files, entry->path, &listing, err));
    }
    at.listing = &listing;
    return read_members(at, hint, out, err);
}

static rnt_field_kind infer_kind(const spot *at)
{
    char suffix[RNT_OFFSETS_SUFFIX_BYTES];
    if (find(at, rnt_offsets_suffix(at->n_lists, suffix)))
        return RNT_FIELD_LIST;
    if (find(at, "tags") || find(at, "index"))
        return RNT_FIELD_VARIANT;
    return find(at, "") ? RNT_FIELD_RECORD : RNT_FIELD_LEAF;
}

static rnt_status read_field(spot at, const rnt_field *hint, rnt_field *out, rnt_error *err)
{
    *out = hint ? *hint : (rnt_field){.kind = infer_kind(&at)};
    RNT_TRY_ALLOC(out->stem = stem_of(&at), err);
    if (at.depth++ > RNT_MAX_DEPTH)
        return rnt_fail(err, RNT_EUNSUPPORTED, "%s: fields nest deeper than the limit of %u", out->stem, RNT_MAX_DEPTH);
    if (out->kind == RNT_FIELD_LEAF)
        return read_leaf(&at, out, err);
    if (out->kind == RNT_FIELD_RECORD || out->kind == RNT_FIELD_VARIANT)
        return read_subdirectory(at, hint, out, err);
    return read_item(at, hint, out, err);
}

rnt_status rnt_directory_read(rnt_flat_files *files, const rnt_hints *hints, rnt_ntuple *out, rnt_error *err)
{
    rnt_flat_listing listing;
    RNT_TRY(rnt_flat_files_list(files, "", &listing, err));
    rnt_field hint = {.children = hints->ntuple.fields, .n_children = hints->ntuple.n_fields};
    rnt_field top = {.kind = RNT_FIELD_RECORD};
    RNT_TRY(read_members((spot){.files = files, .listing = &listing}, &hint, &top, err));
    if (!top.n_children && (!hints->present || hint.n_children))
        return rnt_fail(err, RNT_ENOENT, "the directory has no column file");
    out->fields = top.children;
    out->n_fields = top.n_children;
    return RNT_OK;
}
