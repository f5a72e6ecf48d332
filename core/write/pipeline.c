#include "write/pipeline.h"

#include "base/arith.h"
#include "base/workers.h"

#define BATCH_BYTES (512 * RNT_KIB)
#define KEPT_BYTES (16 * RNT_MIB) /* beyond its pages' size, a slot gives back what one huge page made it take */

enum { MAX_QUEUED_STEPS = 16384, SLOTS_PER_THREAD = 3 };

typedef struct run {
    rnt_pipeline *pipeline;
    size_t n_steps;
    pthread_mutex_t lock; /* guards all below, and the `ready` of the slots */
    pthread_cond_t slot_freed;
    size_t next_step;
    size_t n_taken, n_stored; /* batches */
    size_t failed_batch;      /* or SIZE_MAX */
    bool storing;             /* a thread has the sink */
    rnt_status status;
    rnt_error *err;
} run;

rnt_status rnt_pipeline_init(rnt_pipeline *pipeline, rnt_output *output, const rnt_model *model, rnt_error *err)
{
    unsigned n_threads = output->options.threads;
    RNT_TRY_ALLOC((pipeline->sealers = calloc(n_threads, sizeof *pipeline->sealers)) &&
                      (pipeline->slots = calloc(SLOTS_PER_THREAD * n_threads, sizeof *pipeline->slots)),
                  err);
    pipeline->n_threads = n_threads;
    pipeline->n_slots = n_threads > 1 ? SLOTS_PER_THREAD * n_threads : 1;
    return rnt_sink_init(&pipeline->sink, output, model, err);
}

void rnt_pipeline_clear(rnt_pipeline *pipeline)
{
    for (unsigned i = 0; i < pipeline->n_threads; i++)
        rnt_sealer_clear(&pipeline->sealers[i]);
    for (unsigned i = 0; i < pipeline->n_slots; i++) {
        rnt_buf_clear(&pipeline->slots[i].held);
        rnt_buf_clear(&pipeline->slots[i].out);
    }
    free(pipeline->sealers);
    free(pipeline->slots);
    rnt_buf_clear(&pipeline->steps);
    rnt_sink_clear(&pipeline->sink);
}

rnt_status rnt_pipeline_push(rnt_pipeline *pipeline, rnt_step step, rnt_error *err)
{
    RNT_TRY_ALLOC(RNT_BUF_PUSH(&pipeline->steps, step), err);
    return RNT_BUF_COUNT(&pipeline->steps, rnt_step) < MAX_QUEUED_STEPS ? RNT_OK : rnt_pipeline_run(pipeline, err);
}

rnt_status rnt_pipeline_push_pages(rnt_pipeline *pipeline, rnt_step step, rnt_error *err)
{
    size_t page_elements = rnt_sink_page_elements(&pipeline->sink, step.column);
    for (uint64_t end = step.first + step.n; step.first < end; step.first += step.n) {
        step.n = RNT_MIN(end - step.first, page_elements);
        step.work_bytes = step.n * rnt_model_field_element_bytes(&pipeline->sink.model->fields[step.column]);
        RNT_TRY(rnt_pipeline_push(pipeline, step, err));
    }
    return RNT_OK;
}

static size_t batch_end(const rnt_step *steps, size_t first, size_t n_steps)
{
    size_t end = first;
    for (size_t bytes = 0; end < n_steps && bytes < BATCH_BYTES; end++)
        bytes += steps[end].kind == RNT_STEP_CLUSTER ? BATCH_BYTES : steps[end].work_bytes;
    return end;
}

static rnt_status seal_batch(const rnt_pipeline *pipeline, rnt_sealer *sealer, rnt_page_batch *batch, rnt_error *err)
{
    batch->out.bytes = 0;
    if (pipeline->fetch)
        RNT_TRY(pipeline->fetch(pipeline->context, batch, err));
    for (rnt_step *step = batch->steps; step < batch->steps + batch->n_steps; step++) {
        size_t start = batch->out.bytes;
        if (step->kind == RNT_STEP_PAGE)
            RNT_TRY(pipeline->seal(pipeline->context, sealer, step, &batch->out, err));
        if (batch->out.bytes > start)
            step->sealed = (rnt_span){NULL, batch->out.bytes - start};
    }
    return RNT_OK;
}

static rnt_status store_batch(rnt_sink *sink, rnt_page_batch *batch, rnt_error *err)
{
    size_t done = 0;
    for (rnt_step *step = batch->steps; step < batch->steps + batch->n_steps; step++) {
        if (step->kind == RNT_STEP_CLUSTER) {
            RNT_TRY(rnt_sink_commit_cluster(sink, step->n, err));
        } else if (step->kind == RNT_STEP_TWIN) {
            RNT_TRY(rnt_sink_share_pages(sink, step->column, err));
        } else {
            if (!step->sealed.data) {
                step->sealed.data = (const char *)batch->out.data + done;
                done += step->sealed.bytes;
            }
            sink->columns[step->column].representation = step->representation;
            sink->columns[step->column].compression = step->compression;
            RNT_TRY(rnt_sink_add_page(sink, step->column, step->sealed, step->n, err));
        }
    }
    if (batch->held.capacity + batch->out.capacity > KEPT_BYTES + 4 * sink->output->options.page_bytes) {
        rnt_buf_clear(&batch->held);
        rnt_buf_clear(&batch->out);
    }
    return RNT_OK;
}

static void note_failure_locked(run *state, size_t batch, rnt_status status, const rnt_error *cause)
{
    if (status == RNT_OK || batch >= state->failed_batch)
        return;
    state->failed_batch = batch;
    state->status = rnt_fail(state->err, status, "%s", cause->message);
    pthread_cond_broadcast(&state->slot_freed);
}

static void store_ready_locked(run *state)
{
    rnt_pipeline *pipeline = state->pipeline;
    state->storing = true;
    for (rnt_page_batch *batch;
         state->status == RNT_OK && (batch = &pipeline->slots[state->n_stored % pipeline->n_slots])->ready;) {
        rnt_error cause;
        pthread_mutex_unlock(&state->lock);
        rnt_status status = store_batch(&pipeline->sink, batch, &cause);
        pthread_mutex_lock(&state->lock);
        batch->ready = false;
        note_failure_locked(state, state->n_stored++, status, &cause);
        pthread_cond_signal(&state->slot_freed);
    }
    state->storing = false;
}

static rnt_status work(void *context, size_t thread, rnt_error *err)
{
    run *state = context;
    rnt_pipeline *pipeline = state->pipeline;
    RNT_LOCK(&state->lock);
    while (state->status == RNT_OK && state->next_step < state->n_steps) {
        if (state->n_taken - state->n_stored == pipeline->n_slots) {
            pthread_cond_wait(&state->slot_freed, &state->lock);
            continue;
        }
        size_t number = state->n_taken++, first = state->next_step;
        state->next_step = batch_end(pipeline->steps.data, first, state->n_steps);
        rnt_page_batch *batch = &pipeline->slots[number % pipeline->n_slots];
        batch->steps = (rnt_step *)pipeline->steps.data + first;
        batch->n_steps = state->next_step - first;
        pthread_mutex_unlock(&state->lock);
        rnt_outfile_write_back(&pipeline->sink.output->file);
        rnt_status status = seal_batch(pipeline, &pipeline->sealers[thread], batch, err);
        pthread_mutex_lock(&state->lock);
        note_failure_locked(state, number, status, err);
        batch->ready = true;
        if (!state->storing)
            store_ready_locked(state);
    }
    pthread_cond_broadcast(&state->slot_freed);
    return RNT_OK;
}

static void collect_metrics(rnt_pipeline *pipeline, size_t n_threads)
{
    rnt_write_metrics *total = &pipeline->sink.output->metrics;
    for (rnt_sealer *sealer = pipeline->sealers; sealer < pipeline->sealers + n_threads; sealer++) {
        total->sz_zip += sealer->metrics.sz_zip;
        total->time_wall_zip += sealer->metrics.time_wall_zip;
        total->time_cpu_zip += sealer->metrics.time_cpu_zip;
        sealer->metrics = (rnt_write_metrics){0};
    }
}

rnt_status rnt_pipeline_run(rnt_pipeline *pipeline, rnt_error *err)
{
    run state = {.pipeline = pipeline,
                 .n_steps = RNT_BUF_COUNT(&pipeline->steps, rnt_step),
                 .lock = PTHREAD_MUTEX_INITIALIZER,
                 .slot_freed = PTHREAD_COND_INITIALIZER,
                 .failed_batch = SIZE_MAX,
                 .err = err};
    unsigned n_threads = 0;
    for (size_t step = 0; step < state.n_steps && n_threads < pipeline->n_threads; n_threads++)
        step = batch_end(pipeline->steps.data, step, state.n_steps);
    RNT_TRY(rnt_parallel_for(n_threads, n_threads, work, &state, err));
    collect_metrics(pipeline, n_threads);
    pipeline->steps.bytes = 0;
    return state.status;
}
