/* A header, a footer and a page list, each behind its 32-bit length. */
#include "format/descriptor.h"
#include "target.h"

/* The payload alone: the envelope's own length need not agree. */
static rnt_cursor next_payload(rnt_cursor *input)
{
    rnt_cursor envelope = rnt_cursor_take(input, rnt_cursor_le32(input));
    rnt_cursor_le64(&envelope);
    return rnt_cursor_take(&envelope, envelope.left - 8);
}

static rnt_status parse(rnt_cursor input, rnt_error *err)
{
    RNT_AUTO_ARENA arena = {0};
    RNT_AUTO_BUF clusters = {0};
    rnt_cursor header = next_payload(&input);
    rnt_footer footer;
    rnt_schema schema;
    rnt_shape shape;
    RNT_TRY(rnt_footer_parse(next_payload(&input), &arena, &footer, err));
    RNT_TRY(rnt_schema_parse(header, footer.extension, &arena, &schema, err));
    RNT_TRY(rnt_shape_build(&schema, &arena, &shape, err));
    if (!footer.n_groups)
        return RNT_OK;
    return rnt_page_list_parse(next_payload(&input), footer.groups, footer.header_checksum, schema.n_columns, &arena,
                               &clusters, err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    rnt_error error = {""};
    if (parse(rnt_cursor_over(data, bytes), &error) != RNT_OK && !*error.message)
        abort();
    return 0;
}
