/* Lets mutations get past the checksums and the offsets that would otherwise reject nearly all of them. */
#include "target.h"

#include <stdbool.h>

/* The linker puts this in the place of rnt_checksum_follows: every envelope and page counts as repaired. */
bool __wrap_rnt_checksum_follows(const void *data, size_t bytes);
bool __wrap_rnt_checksum_follows(const void *data, size_t bytes)
{
    (void)data, (void)bytes;
    return true;
}

/* Most mutations stay inside a small window, so that nothing moves. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t bytes, size_t max_bytes, unsigned seed)
{
    enum { WINDOW = 16 };
    if (bytes <= WINDOW || seed % 8 == 0)
        return LLVMFuzzerMutate(data, bytes, max_bytes);
    LLVMFuzzerMutate(data + seed / 8 % (bytes - WINDOW + 1), WINDOW, WINDOW);
    return bytes;
}
