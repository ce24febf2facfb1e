/* column.h: a table's columns: which type a new one gets, and which values an existing one would spoil. No I/O. */
#pragma once
#include <float.h>
#include <glib.h>

#include "common/decimal.h"

/* What a column has to hold. The types that come first are those of BatchType. */
typedef enum {
    SQL_UNKNOWN = BATCH_NULL,
    SQL_JSON = BATCH_LIST,
    SQL_INSTANT, /* a timestamp in UTC */
    SQL_NUMBER,  /* floats beside exact numbers */
    SQL_MIXED,
    SQL_TYPE_COUNT,
} SqlType;

/* The type that holds `value`, and all that `so_far` does. */
SqlType sql_type_widen(SqlType so_far, const BatchValue *value);

typedef enum {
    SQL_KEEPS_ALL,
    SQL_KEEPS_CHARACTERS, /* `size` of them */
    SQL_KEEPS_PLACES,     /* `places` of them, in `size` digits */
    SQL_KEEPS_FLOAT,
    SQL_KEEPS_INT_OR_FLOAT,
} SqlKeeps;

typedef struct {
    char *name;
    SqlKeeps keeps;
    int size, places;
    bool provisional; /* we made it when we had seen only nulls, and its first value settles its type */
    bool loadable;    /* a bulk load would do just what an INSERT does */
    uint32_t native;  /* the driver's code for its type */
} SqlColumn;

/* Fails with batch.data.value if the column would round the value, or has no room for it. */
bool sql_column_check(const SqlColumn *column, const BatchValue *value, GError **error);

extern const double sql_powers_of_ten[DBL_DIG + 1];

/* Whether an integer or a decimal has at most DBL_DIG digits. */
static inline bool sql_float_holds(const BatchValue *value)
{
    const int64_t limit = INT64_C(1000000000000000), low = value->as.integer;
    return low < limit && low > -limit && (value->type == BATCH_INT || value->as.decimal.high == low >> 63);
}

/* The same check. And where the column would make a float of a decimal, it does so, which spares formatting and parsing
 * it. */
static inline bool sql_column_admit(const SqlColumn *column, const BatchValue *value, BatchValue *admitted,
                                    GError **error)
{
    /* SQLite's parser rounds twice. With more places it may land on the next float, and then `= 0.12345` in a query
     * would miss the row. */
    enum { MOST_PLACES = 4 };
    bool stores_float = column->keeps == SQL_KEEPS_FLOAT || column->keeps == SQL_KEEPS_INT_OR_FLOAT;
    if (stores_float && value->type == BATCH_DECIMAL && value->scale <= MOST_PLACES && sql_float_holds(value)) {
        admitted->type = BATCH_FLOAT;
        admitted->as.real = (double)value->as.integer / sql_powers_of_ten[value->scale];
        return true;
    }
    *admitted = *value;
    if (column->keeps == SQL_KEEPS_ALL || (stores_float && value->type == BATCH_INT && sql_float_holds(value)))
        return true;
    return sql_column_check(column, value, error);
}
