/* Writes three entries through the public writer. Usage: write_container root|bare FILE */
#include <rntuple.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    const rnt_field item = {.type = RNT_TYPE_F32};
    const rnt_field fields[] = {{.name = "pt", .kind = RNT_FIELD_LIST, .children = &item, .n_children = 1},
                                {.name = "n", .type = RNT_TYPE_U32, .cardinality = true, .projected_from = "pt"}};
    const rnt_ntuple schema = {.name = "T", .fields = fields, .n_fields = 2};
    const rnt_write_options options = {.mode = strcmp(argv[1], "bare") == 0 ? RNT_WRITE_BARE : RNT_WRITE_NEW,
                                       .unbuffered = true};
    rnt_writer *writer = NULL;
    rnt_error error;
    uint32_t offsets, values;
    bool failed = rnt_writer_open(argv[2], &schema, &options, &writer, &error) ||
                  rnt_writer_find_column(writer, "pt.offsets", &offsets, &error) ||
                  rnt_writer_find_column(writer, "pt.f32", &values, &error);
    for (int64_t end = 2; end <= 6 && !failed; end += 2)
        failed = rnt_writer_append(writer, offsets, &end, 1, &error) ||
                 rnt_writer_append(writer, values, (float[]){(float)end, 0.5F}, 2, &error) ||
                 rnt_writer_commit_cluster(writer, 1, &error) || rnt_writer_commit_cluster_group(writer, &error);
    failed = failed || rnt_writer_commit(writer, &error);
    if (failed)
        fprintf(stderr, "%s\n", error.message);
    rnt_writer_close(writer);
    return failed;
}
