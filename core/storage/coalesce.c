#include "storage/coalesce.h"

#include "base/arith.h"

static int by_offset(const void *a, const void *b)
{
    uint64_t first = (*(rnt_range *const *)a)->offset, second = (*(rnt_range *const *)b)->offset;
    return (first > second) - (first < second);
}

static uint64_t end_of(const rnt_range *range)
{
    return range->offset + range->bytes;
}

/* The sum of the gaps of at most `widest` bytes. */
static uint64_t sum_gaps(const rnt_read_plan *plan, uint64_t widest)
{
    uint64_t sum = 0;
    for (size_t i = 1; i < plan->n_reads; i++) {
        uint64_t gap = plan->reads[i].offset - end_of(&plan->reads[i - 1]);
        sum += gap <= widest ? gap : 0;
    }
    return sum;
}

/* Closes every gap up to the width that the budget pays for in full, and with the rest some that are one wider. */
static void close_gaps(rnt_read_plan *plan, uint64_t budget)
{
    uint64_t widest = 0;
    for (uint64_t high = budget; widest < high;) {
        uint64_t middle = widest + (high - widest + 1) / 2;
        if (sum_gaps(plan, middle) <= budget)
            widest = middle;
        else
            high = middle - 1;
    }
    uint64_t spare = budget - sum_gaps(plan, widest);
    size_t last = 0;
    for (size_t i = 1; i < plan->n_reads; i++) {
        uint64_t gap = plan->reads[i].offset - end_of(&plan->reads[last]);
        if (gap > widest && gap > spare) {
            plan->reads[++last] = plan->reads[i];
            continue;
        }
        spare -= gap > widest ? gap : 0;
        plan->reads[last].bytes += gap + plan->reads[i].bytes;
        plan->total_bytes += gap;
    }
    plan->n_reads = last + 1;
}

void rnt_read_plan_make(rnt_read_plan *plan, rnt_range **wanted, size_t n_wanted, size_t free_gap_bytes)
{
    qsort(wanted, n_wanted, sizeof *wanted, by_offset);
    plan->n_reads = plan->payload_bytes = 0;
    for (size_t i = 0; i < n_wanted; i++) {
        if (!wanted[i]->bytes)
            continue;
        if (!plan->n_reads || wanted[i]->offset > end_of(&plan->reads[plan->n_reads - 1]))
            plan->reads[plan->n_reads++] = (rnt_range){.offset = wanted[i]->offset};
        rnt_range *read = &plan->reads[plan->n_reads - 1];
        size_t growth = RNT_MAX(end_of(wanted[i]), end_of(read)) - end_of(read);
        read->bytes += growth;
        plan->payload_bytes += growth;
    }
    plan->total_bytes = plan->payload_bytes;
    if (plan->n_reads > 1)
        close_gaps(plan, RNT_MAX(plan->payload_bytes / 4, free_gap_bytes));
}

void rnt_read_plan_place(rnt_read_plan *plan, rnt_range **wanted, size_t n_wanted, void *buffer)
{
    char *next = buffer;
    for (size_t i = 0; i < plan->n_reads; i++) {
        plan->reads[i].data = next;
        next += plan->reads[i].bytes;
    }
    const rnt_range *read = plan->reads;
    for (size_t i = 0; i < n_wanted; i++) {
        while (wanted[i]->bytes && wanted[i]->offset >= end_of(read))
            read++;
        wanted[i]->data = wanted[i]->bytes ? (char *)read->data + (wanted[i]->offset - read->offset) : buffer;
    }
}
