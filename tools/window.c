#include "window.h"

#include <inttypes.h>

void window_expect(window *self, uint64_t first, uint64_t end)
{
    self->end_hint = end;
    rnt_file_prefetch(self->file, first * self->element_bytes,
                      CLI_MIN(end - first, self->max_elements) * self->element_bytes);
}

rnt_status window_move(window *self, uint64_t index, size_t n, rnt_error *err)
{
    uint64_t length = rnt_file_bytes(self->file) / self->element_bytes;
    self->n_elements = 0;
    if (index > length || n > length - index)
        return cli_fail(err, RNT_ECORRUPT, "%s: an offset points to element %" PRIu64 " of %" PRIu64, self->path, index,
                        length);
    uint64_t end = CLI_MIN(self->end_hint, length), wanted = end > index ? end - index : 0;
    n = CLI_MAX(n, (size_t)CLI_MIN(wanted, self->max_elements));
    if (n > self->capacity) {
        self->capacity = n;
        self->data = cli_resize(self->data, n * self->element_bytes);
    }
    size_t bytes_read;
    CLI_TRY(
        rnt_file_read(self->file, index * self->element_bytes, self->data, n * self->element_bytes, &bytes_read, err));
    self->first = index;
    self->n_elements = n;
    return RNT_OK;
}
