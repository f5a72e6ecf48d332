#include "tree/array.h"

#include "base/bounds.h"
#include "read/items.h"

/* Bounds the work of one wish where files are tiny. */
enum { MAX_WISHED_MEMBERS = 64 };

void rnt_array_clear(rnt_array *array)
{
    free(array->starts);
}

static const rnt_binding *binding_of(const rnt_array *array, size_t member)
{
    return &array->bindings[array->chain->members[member].variety];
}

/* Saturates. */
static uint64_t count_member(const rnt_array *array, size_t member)
{
    const rnt_binding *binding = binding_of(array, member);
    uint64_t n;
    return rnt_mul_overflows(array->chain->members[member].source->scope_totals[binding->scope], binding->repeat, &n)
               ? UINT64_MAX
               : n;
}

bool rnt_array_count(rnt_array *array)
{
    for (size_t i = 0; i < array->chain->n_members; i++)
        if (rnt_add_overflows(array->n_elements, count_member(array, i), &array->n_elements))
            return false;
    return array->n_elements <= RNT_MAX_ELEMENTS;
}

rnt_status rnt_array_prepare(rnt_array *array, rnt_error *err)
{
    if (atomic_load(&array->n_based))
        return RNT_OK;
    size_t n = array->chain->n_members;
    RNT_LOCK(&array->lock);
    if (array->starts)
        return RNT_OK;
    RNT_TRY_ALLOC(array->starts = calloc(n + 1 + n * array->n_bases, sizeof(uint64_t)), err);
    array->bases = array->starts + n + 1;
    for (size_t i = 0; i < n; i++)
        array->starts[i + 1] = array->starts[i] + count_member(array, i);
    atomic_store(&array->n_based, 1);
    return RNT_OK;
}

size_t rnt_array_find_member(const rnt_array *array, uint64_t element)
{
    return rnt_find_floor(array->starts, sizeof *array->starts, array->chain->n_members, element);
}

rnt_status rnt_array_column(const rnt_array *array, size_t member, rnt_column **out, rnt_error *err)
{
    uint32_t series = binding_of(array, member)->series;
    *out = NULL;
    return series == RNT_NONE ? RNT_OK : rnt_column_get(array->chain->members[member].source, series, out, err);
}

/* The items, or the values of an alternative, in one member. */
static rnt_status count_items(const rnt_array *array, size_t member, unsigned alternative, uint64_t *out,
                              rnt_error *err)
{
    rnt_column *column;
    RNT_TRY(rnt_array_column(array, member, &column, err));
    *out = 0;
    if (!column)
        return RNT_OK;
    return rnt_items_before(array->chain->context->loader, column, column->n_runs, alternative, NULL, out, err);
}

static rnt_status find_bases(rnt_array *array, size_t member, rnt_error *err)
{
    RNT_LOCK(&array->lock);
    for (size_t known = atomic_load(&array->n_based); known <= member; atomic_store(&array->n_based, ++known)) {
        uint64_t *bases = array->bases + known * array->n_bases;
        for (unsigned i = 0; i < array->n_bases; i++) {
            RNT_TRY(count_items(array, known - 1, i, &bases[i], err));
            bases[i] += (bases - array->n_bases)[i];
            if (bases[i] > INT64_MAX)
                return rnt_fail(err, RNT_EUNSUPPORTED, "a list of the chain has more than 2^63 items");
        }
    }
    return RNT_OK;
}

rnt_status rnt_array_slice(rnt_array *array, size_t member, rnt_holder *holder, rnt_slice *out, rnt_error *err)
{
    if (array->n_bases && member >= atomic_load(&array->n_based)) {
        holder->let_go(holder);
        RNT_TRY(find_bases(array, member, err));
    }
    *out = (rnt_slice){.n_elements = array->starts[member + 1] - array->starts[member],
                       .transform = array->transform,
                       .element_bytes = rnt_type_describe(array->type)->bytes,
                       .bases = array->bases + member * array->n_bases};
    return rnt_array_column(array, member, &out->column, err);
}

void rnt_array_wish(const rnt_array *array, uint64_t first, uint64_t end, uint64_t nearer_bytes, bool backward)
{
    end = RNT_MIN(end, array->n_elements);
    for (int n_members = 0; first < end && n_members < MAX_WISHED_MEMBERS; n_members++) {
        size_t member = rnt_array_find_member(array, backward ? end - 1 : first);
        uint64_t start = array->starts[member];
        uint64_t low = RNT_MAX(first, start), high = RNT_MIN(end, array->starts[member + 1]);
        rnt_column *column;
        if (rnt_array_column(array, member, &column, NULL) == RNT_OK && column) {
            rnt_loader_wish(array->chain->context->loader, column, low - start, high - low, nearer_bytes, backward);
            nearer_bytes += (high - low) * column->element_bytes;
        }
        if (backward)
            end = low;
        else
            first = high;
    }
}
