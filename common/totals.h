/* totals.h: exact sums, whose value and type are the same in whatever order they are added up. */
#pragma once
#include "common/decimal.h"

/* The sum of nothing. It takes the type of what is added to it. */
static inline BatchValue total_zero(void)
{
    return decimal_make(0, 0);
}

static inline bool total_is_number(const BatchValue *value)
{
    return value->type == BATCH_DECIMAL || value->type == BATCH_INT;
}

/* Integers give an integer while that can hold them. False past 38 digits. */
bool total_add(BatchValue *total, const BatchValue *number);

/* Adds a map of totals to another, or to null, which then lends from it. */
bool totals_merge(BatchValue *totals, const BatchValue *more);
