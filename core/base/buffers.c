#include "base/buffers.h"

#include "base/arith.h"
#include "base/scope.h"
#include "base/table.h"

#include <sched.h>
#include <sys/mman.h>

#define MIN_MAPPED_BYTES (64 * RNT_KIB) /* a multiple of every machine's page size */
#define HUGE_PAGE_BYTES (2 * RNT_MIB)
#define REGION_BYTES (32 * RNT_MIB)

typedef struct rnt_idle_buffer {
    size_t capacity;
    int cpu;
    struct rnt_idle_buffer *prev, *next;
} idle_buffer;

size_t rnt_buffer_capacity(size_t bytes)
{
    if (bytes < MIN_MAPPED_BYTES)
        return bytes;
    /* Few sizes, so that a buffer that is given back is soon taken again. With four sizes to each doubling, clearing
     * fresh memory takes 9% of a cold read. */
    return bytes > HUGE_PAGE_BYTES ? rnt_round_up(bytes, HUGE_PAGE_BYTES)
                                   : (size_t)2 << (63 - __builtin_clzl(bytes - 1));
}

static void unmap(void *start, size_t bytes)
{
    /* Unmapping fails if it would split a mapping and the process has too many. */
    if (bytes && munmap(start, bytes) != 0)
        madvise(start, bytes, MADV_DONTNEED);
}

static void drop_oldest_locked(rnt_buffers *buffers)
{
    idle_buffer *oldest = buffers->idle->prev;
    DL_DELETE(buffers->idle, oldest);
    buffers->idle_bytes -= oldest->capacity;
    unmap(oldest, oldest->capacity);
}

void rnt_buffers_clear(rnt_buffers *buffers)
{
    RNT_LOCK(&buffers->lock);
    while (buffers->idle)
        drop_oldest_locked(buffers);
    unmap(buffers->fresh, buffers->fresh_bytes);
    buffers->fresh_bytes = 0;
}

/* Buffers are cut from a larger region, so that the kernel can back them with huge pages. */
static void *cut_locked(rnt_buffers *buffers, size_t capacity)
{
    if (capacity > buffers->fresh_bytes) {
        size_t bytes = RNT_MAX(capacity, REGION_BYTES) + HUGE_PAGE_BYTES;
        char *region = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (region == MAP_FAILED)
            return NULL;
        size_t lead = -(uintptr_t)region % HUGE_PAGE_BYTES;
        unmap(region, lead);
        unmap(buffers->fresh, buffers->fresh_bytes);
        buffers->fresh = region + lead;
        buffers->fresh_bytes = bytes - lead;
        madvise(buffers->fresh, buffers->fresh_bytes, MADV_HUGEPAGE);
    }
    buffers->fresh += capacity;
    buffers->fresh_bytes -= capacity;
    return buffers->fresh - capacity;
}

void *rnt_buffer_take(rnt_buffers *buffers, size_t bytes)
{
    if (bytes < MIN_MAPPED_BYTES)
        return malloc(RNT_MAX(bytes, 1));
    size_t capacity = rnt_buffer_capacity(bytes);
    RNT_LOCK(&buffers->lock);
    int cpu = sched_getcpu();
    idle_buffer *buffer, *foreign = NULL;
    for (buffer = buffers->idle; buffer && (buffer->capacity != capacity || buffer->cpu != cpu); buffer = buffer->next)
        foreign = buffer->capacity == capacity ? buffer : foreign;
    if (!buffer && buffers->idle_bytes > buffers->max_idle_bytes / 6)
        buffer = foreign;
    if (!buffer)
        return cut_locked(buffers, capacity);
    DL_DELETE(buffers->idle, buffer); /* NOLINT(clang-analyzer-core.NullDereference): it is in the list */
    buffers->idle_bytes -= capacity;
    return buffer;
}

void rnt_buffer_give(rnt_buffers *buffers, void *buffer, size_t bytes, int cpu)
{
    if (!buffer || bytes < MIN_MAPPED_BYTES) {
        free(buffer);
        return;
    }
    size_t capacity = rnt_buffer_capacity(bytes);
    if (capacity > buffers->max_idle_bytes) {
        unmap(buffer, capacity);
        return;
    }
    RNT_LOCK(&buffers->lock);
    while (buffers->idle && buffers->idle_bytes + capacity > buffers->max_idle_bytes)
        drop_oldest_locked(buffers);
    idle_buffer *idle = buffer;
    idle->capacity = capacity;
    idle->cpu = cpu;
    DL_PREPEND(buffers->idle, idle);
    buffers->idle_bytes += capacity;
}

void rnt_buffer_populate(void *data, size_t bytes)
{
    size_t lead = -(uintptr_t)data % MIN_MAPPED_BYTES;
    if (bytes >= lead + MIN_MAPPED_BYTES)
        madvise((char *)data + lead, bytes - lead, MADV_POPULATE_WRITE);
}
