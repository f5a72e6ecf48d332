#include "read/pool.h"

#include "base/table.h"
#include "read/spill.h"
#include "read/unseal.h"

/* A page loaded ahead that nobody has asked for in this long stops holding up other loads ahead. */
#define ABANDONED_AFTER (2 * RNT_SECOND)
/* Kept beside the budget: what one reader's window frees before it is wanted again. */
#define MAX_IDLE_BYTES (24 * RNT_MIB)

void rnt_pool_init(rnt_pool *pool, size_t limit)
{
    *pool =
        (rnt_pool){.limit = limit,
                   .buffers = {.max_idle_bytes = RNT_MIN(limit / 4, MAX_IDLE_BYTES), .lock = PTHREAD_MUTEX_INITIALIZER},
                   .lock = PTHREAD_MUTEX_INITIALIZER,
                   .changed = PTHREAD_COND_INITIALIZER};
}

void rnt_pool_clear(rnt_pool *pool)
{
    rnt_buffers_clear(&pool->buffers);
}

void rnt_pool_release(rnt_pool *pool, size_t bytes, rnt_account account)
{
    pool->used[account] -= bytes;
    pthread_cond_broadcast(&pool->changed);
}

void rnt_pool_leave_cargo(rnt_pool *pool, rnt_slot *slot)
{
    rnt_cargo *cargo = RNT_MOVE(slot->cargo);
    if (!cargo || --cargo->n_slots)
        return;
    rnt_buffer_give(&pool->buffers, cargo->buffer, cargo->bytes, cargo->cpu);
    rnt_pool_release(pool, rnt_buffer_capacity(cargo->bytes), cargo->account);
    free(cargo);
}

void rnt_pool_drop(rnt_pool *pool, rnt_slot *slot)
{
    rnt_pool_leave_cargo(pool, slot);
    DL_DELETE(pool->idle[slot->account], slot);
    rnt_pool_release(pool, slot->charge, slot->account);
    size_t bytes = rnt_run_decoded_bytes(slot->column, slot->run);
    if (slot->spilled)
        rnt_spill_close(slot->data, bytes);
    else
        rnt_buffer_give(&pool->buffers, slot->data, bytes, slot->cpu);
    slot->run->slot = NULL;
    free(slot->message);
    free(slot);
}

static bool evict_oldest(rnt_pool *pool, rnt_account account)
{
    rnt_slot *slot = pool->idle[account];
    if (!slot)
        return false;
    rnt_count(slot->column->source->counters, RNT_N_PAGE_EVICTED, slot->status == RNT_OK);
    rnt_count(slot->column->source->counters, RNT_N_PAGE_PREFETCH_UNUSED, !slot->asked);
    rnt_pool_drop(pool, slot);
    return true;
}

static void charge_to_demand(rnt_pool *pool, rnt_slot *slot)
{
    pool->used[slot->account] -= slot->charge;
    slot->account = RNT_ACCOUNT_DEMAND;
    pool->used[slot->account] += slot->charge;
}

static bool make_room_ahead(rnt_pool *pool, size_t bytes)
{
    if (bytes > pool->limit / 2)
        return false;
    while (pool->used[RNT_ACCOUNT_AHEAD] + bytes > pool->limit / 4 * 3) {
        rnt_slot *oldest = pool->idle[RNT_ACCOUNT_AHEAD];
        if (!oldest || rnt_now() - oldest->done_at < ABANDONED_AFTER)
            return false;
        if (oldest->state == RNT_SLOT_PARKED) {
            evict_oldest(pool, RNT_ACCOUNT_AHEAD);
            continue;
        }
        DL_DELETE(pool->idle[RNT_ACCOUNT_AHEAD], oldest);
        charge_to_demand(pool, oldest);
        DL_PREPEND(pool->idle[RNT_ACCOUNT_DEMAND], oldest);
    }
    return true;
}

static bool make_room(rnt_pool *pool, size_t bytes, rnt_account *account)
{
    if (*account == RNT_ACCOUNT_AHEAD && !make_room_ahead(pool, bytes))
        return false;
    if (bytes > pool->limit)
        evict_oldest(pool, RNT_ACCOUNT_GUEST);
    if (bytes > pool->limit / 2 && !pool->used[RNT_ACCOUNT_GUEST]) {
        *account = RNT_ACCOUNT_GUEST;
        return true;
    }
    if (bytes > pool->limit)
        return false;
    while (pool->used[RNT_ACCOUNT_DEMAND] + pool->used[RNT_ACCOUNT_AHEAD] + bytes > pool->limit)
        if (!evict_oldest(pool, RNT_ACCOUNT_DEMAND) &&
            (*account == RNT_ACCOUNT_AHEAD || !evict_oldest(pool, RNT_ACCOUNT_AHEAD)))
            return false;
    return true;
}

bool rnt_pool_reserve(rnt_pool *pool, size_t bytes, rnt_account *account)
{
    if (!make_room(pool, bytes, account))
        return false;
    pool->used[*account] += bytes;
    return true;
}

void rnt_pool_hold(rnt_pool *pool, rnt_slot *slot)
{
    if (!slot->n_pins++)
        DL_DELETE(pool->idle[slot->account], slot);
}

void rnt_pool_pin(rnt_pool *pool, rnt_slot *slot)
{
    rnt_pool_hold(pool, slot);
    if (slot->account == RNT_ACCOUNT_AHEAD)
        charge_to_demand(pool, slot);
    slot->asked = true;
}

void rnt_pool_unpin(rnt_pool *pool, rnt_slot *slot)
{
    if (--slot->n_pins)
        return;
    if (slot->spilled) {
        rnt_spill_rest(slot->data, rnt_run_decoded_bytes(slot->column, slot->run));
        if (slot->account == RNT_ACCOUNT_GUEST) /* it no longer needs that seat */
            charge_to_demand(pool, slot);
    }
    DL_APPEND(pool->idle[slot->account], slot);
    pthread_cond_broadcast(&pool->changed);
}
