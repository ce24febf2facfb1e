/* column.h: a table's columns: which type a new one gets, and which values an existing one would spoil. No I/O. */
#pragma once
#include <glib.h>

#include "common/value_type.h"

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

/* Where the column would make a float of a decimal, does so, which spares formatting and parsing it. */
void sql_column_convert(const SqlColumn *column, BatchValue *value);
