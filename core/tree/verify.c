/* Checks every page of an ntuple by reading it as a user would. */
#include "base/workers.h"
#include "read/items.h"
#include "read/unseal.h"
#include "tree/content.h"

/* One task reads about this much of one column. */
#define PIECE_BYTES (4 * RNT_MIB)

typedef struct piece {
    rnt_column *column;
    size_t first_run, end_run;
} piece;

typedef struct verifier {
    rnt_loader *loader;
    rnt_buf pieces;
    pthread_mutex_t lock; /* guards all below */
    rnt_verify_report *report;
    void *context;
    rnt_verify_progress progress;
    rnt_status status;
    rnt_error *err;
} verifier;

static void note(verifier *state, uint64_t bytes, rnt_status status, const rnt_error *fault)
{
    RNT_LOCK(&state->lock);
    state->progress.bytes_done += bytes;
    if (status != RNT_OK && state->status == RNT_OK)
        state->status = rnt_fail(state->err, status, "%s", fault->message);
    if (state->report)
        state->report(state->context, &state->progress, status == RNT_OK ? NULL : fault->message);
}

static rnt_status add_pieces(verifier *state, rnt_column *column, rnt_error *err)
{
    for (size_t run = 0; run < column->n_runs;) {
        piece next = {.column = column, .first_run = run};
        for (size_t bytes = 0; run < column->n_runs && bytes < PIECE_BYTES; run++) {
            const rnt_page *page = column->runs[run].page;
            if (!page)
                continue;
            bytes += rnt_run_decoded_bytes(column, &column->runs[run]);
            state->progress.bytes_total += page->stored_bytes;
            state->progress.n_pages++;
            state->progress.n_without_checksum += !page->has_checksum;
        }
        next.end_run = run;
        RNT_TRY_ALLOC(RNT_BUF_PUSH(&state->pieces, next), err);
    }
    return RNT_OK;
}

/* Each series that some column file shows, once. */
static rnt_status plan_member(verifier *state, const rnt_chain *chain, size_t member, rnt_error *err)
{
    RNT_AUTO_FREE bool *planned =
        calloc(chain->members[member].source->descriptor.shape->n_series + 1, sizeof *planned);
    RNT_TRY_ALLOC(planned, err);
    for (const rnt_array *array = chain->arrays; array; array = array->next) {
        uint32_t series = array->link->bindings[chain->members[member].variety].series;
        if (series == RNT_NONE || planned[series])
            continue;
        planned[series] = true;
        rnt_column *column;
        rnt_error fault;
        rnt_status status = rnt_array_column(array->link, member, &column, &fault);
        if (status == RNT_OK)
            RNT_TRY(add_pieces(state, column, err));
        else
            note(state, 0, status, &fault);
    }
    return RNT_OK;
}

static rnt_status check_run(const verifier *state, const piece *work, size_t index, rnt_error *err)
{
    rnt_column *column = work->column;
    uint64_t before = 0;
    if (column->series->family == RNT_FAMILY_INDEX &&
        rnt_offset_before(state->loader, column, index, NULL, &before, NULL) != RNT_OK)
        before = 0; /* damage to the page before is reported with that page */
    rnt_slot *slot;
    RNT_TRY(rnt_loader_pin(state->loader, column, index, work->end_run - 1, NULL, &slot, err));
    rnt_status status = rnt_offsets_check_start(slot, before, err);
    rnt_loader_unpin(state->loader, slot, column->runs[index].n_elements);
    if (status != RNT_OK)
        rnt_run_blame(column, &column->runs[index], err);
    return status;
}

static rnt_status check_piece(void *context, size_t index, rnt_error *err)
{
    verifier *state = context;
    const piece *work = (const piece *)state->pieces.data + index;
    for (size_t run = work->first_run; run < work->end_run; run++) {
        const rnt_page *page = work->column->runs[run].page;
        rnt_status status = page ? check_run(state, work, run, err) : RNT_OK;
        if (status == RNT_ESTALE || status == RNT_ENOMEM) /* says nothing of the page, and would repeat for each */
            return status;
        note(state, page ? page->stored_bytes : 0, status, err);
    }
    return RNT_OK;
}

static rnt_status run_all(verifier *state, const rnt_chain *chain, rnt_error *err)
{
    unsigned n_threads = rnt_loader_threads(state->loader);
    for (size_t i = 0; i < chain->n_members; i++) {
        RNT_TRY(plan_member(state, chain, i, err));
        if (chain->members[i].source->storage->host)
            n_threads = RNT_MAX(n_threads, 32U);
    }
    return rnt_parallel_for(n_threads, RNT_BUF_COUNT(&state->pieces, piece), check_piece, state, err);
}

rnt_status rnt_ntuple_verify(const rnt_ntuple *ntuple, rnt_verify_report *report, void *context, rnt_error *err)
{
    const rnt_chain *chain = rnt_chain_of(ntuple);
    verifier state = {.loader = chain->context->loader,
                      .lock = PTHREAD_MUTEX_INITIALIZER,
                      .report = report,
                      .context = context,
                      .err = err};
    rnt_status status = run_all(&state, chain, err);
    rnt_buf_clear(&state.pieces);
    return status == RNT_OK ? state.status : status;
}
