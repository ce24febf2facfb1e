#include "common/totals.h"

#include "common/value.h"

static bool is_nothing(const BatchValue *value)
{
    return value->type == BATCH_DECIMAL && value->scale == 0 && decimal_digits(value) == 0;
}

bool total_add(BatchValue *total, const BatchValue *number)
{
    int64_t sum;
    if (total->type == BATCH_INT && number->type == BATCH_INT &&
        !__builtin_add_overflow(total->as.integer, number->as.integer, &sum))
        total->as.integer = sum;
    else if (is_nothing(total))
        *total = *number;
    else if (!is_nothing(number))
        return decimal_add(total, number, total);
    return true;
}

bool totals_merge(BatchValue *totals, const BatchValue *more)
{
    if (more->type != BATCH_MAP)
        return true;
    if (totals->type == BATCH_NULL) {
        *totals = *more;
        return true;
    }
    for (BatchValue *pair = totals->as.many.values; pair < totals->as.many.values + totals->length; pair += 2)
        for (const BatchValue *other = more->as.many.values; other < more->as.many.values + more->length; other += 2)
            if (value_equal(pair, other) && total_is_number(&pair[1]) && total_is_number(&other[1]) &&
                !total_add(&pair[1], &other[1]))
                return false;
    return true;
}
