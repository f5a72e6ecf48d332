#include "read/stream.h"

#include "base/arith.h"
#include "base/scope.h"

#include <string.h>

/* Two random reads touch by chance now and then; three hardly ever do, and nor do two from the start of the file. */
enum { READS_IN_A_SEQUENCE = 3 };
/* One read of this size from the start is a sequence already; a glance at a file takes less. */
#define LARGE_READ_BYTES (256 * RNT_KIB)

static bool continues(const rnt_stream *stream, uint64_t start, uint64_t end)
{
    uint64_t slack = stream->n_reads < READS_IN_A_SEQUENCE ? 0 : 4 * (end - start);
    return stream->n_reads && start <= stream->end + slack && stream->start <= end + slack;
}

bool rnt_streams_note(rnt_streams *streams, uint64_t offset, uint64_t bytes, rnt_stream *out)
{
    RNT_LOCK(&streams->lock);
    size_t found = 0;
    while (found < RNT_COUNT(streams->recent) - 1 && !continues(&streams->recent[found], offset, offset + bytes))
        found++;
    const rnt_stream *before = &streams->recent[found];
    *out = (rnt_stream){.start = offset,
                        .end = offset + bytes,
                        .streak_bytes = bytes,
                        .n_reads = offset                     ? 1
                                   : bytes < LARGE_READ_BYTES ? 2
                                                              : 3};
    if (continues(before, offset, offset + bytes)) {
        bool settled = before->n_reads >= READS_IN_A_SEQUENCE, moved = offset != before->start;
        out->backward = settled ? before->backward : offset < before->start;
        out->streak_bytes += before->streak_bytes;
        out->n_reads = before->n_reads + (moved && !settled);
    }
    memmove(streams->recent + 1, streams->recent, found * sizeof *out);
    streams->recent[0] = *out;
    return out->n_reads >= READS_IN_A_SEQUENCE;
}
