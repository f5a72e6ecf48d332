#include "tree/content.h"

typedef struct flat {
    rnt_content content;
    const void *head;
    size_t head_bytes;
    rnt_array *array;
} flat;

void *rnt_content_create(size_t type_bytes, rnt_locate *locate)
{
    rnt_arena arena = {0};
    rnt_content *content = rnt_arena_alloc(&arena, 1, type_bytes);
    if (content)
        *content = (rnt_content){.locate = locate, .readahead_bytes = UINT64_MAX, .arena = arena};
    return content;
}

void rnt_content_destroy(rnt_content *content)
{
    if (!content)
        return;
    rnt_arena arena = content->arena;
    rnt_arena_clear(&arena);
}

/* Offsets start with a 0 that is not stored. */
static size_t leading_bytes(const rnt_array *array)
{
    return array && array->transform == RNT_TRANSFORM_OFFSETS ? sizeof(int64_t) : 0;
}

uint64_t rnt_column_file_bytes(const rnt_array *array)
{
    return leading_bytes(array) + array->n_elements * rnt_type_describe(array->type)->bytes;
}

static rnt_status locate_flat(rnt_content *content, uint64_t offset, rnt_buf *scratch, rnt_holder *holder,
                              rnt_extent *out, rnt_error *err)
{
    (void)scratch;
    const flat *self = RNT_CONTAINER(content, flat, content);
    if (offset < self->head_bytes) {
        *out = (rnt_extent){.bytes = self->head_bytes, .literal = self->head};
        return RNT_OK;
    }
    rnt_array *array = self->array;
    size_t width = rnt_type_describe(array->type)->bytes;
    *out = (rnt_extent){.array = array, .member = rnt_array_find_member(array, (offset - self->head_bytes) / width)};
    RNT_TRY(rnt_array_slice(array, out->member, holder, &out->slice, err));
    out->offset = self->head_bytes + array->starts[out->member] * width;
    out->bytes = rnt_slice_bytes(&out->slice);
    return RNT_OK;
}

rnt_status rnt_content_flat(const void *head, size_t head_bytes, rnt_array *array, rnt_content **out, rnt_error *err)
{
    flat *self = rnt_content_create(sizeof *self, locate_flat);
    RNT_TRY_ALLOC(self, err);
    RNT_AUTO(rnt_content) *content = &self->content;
    self->head_bytes = head_bytes + leading_bytes(array);
    void *copy = rnt_arena_alloc(&content->arena, self->head_bytes, 1);
    RNT_TRY_ALLOC(self->head = copy, err);
    if (head_bytes)
        memcpy(copy, head, head_bytes);
    content->bytes = head_bytes;
    if (array) {
        self->array = array->link;
        RNT_TRY(rnt_array_prepare(self->array, err));
        content->bytes += rnt_column_file_bytes(array);
    }
    *out = RNT_MOVE(content);
    return RNT_OK;
}
