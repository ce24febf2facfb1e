/* columns.h: the `columns` property, a list such as `id:int, name, "net, EUR":decimal, hired:date(%d.%m.%Y)`. */
#pragma once
#include <glib.h>

#include "common/value_type.h"

/* How a fixed-width file holds a decimal. All but the first leave out the point. */
typedef enum { STORED_PLAIN, STORED_IMPLIED, STORED_PACKED, STORED_ZONED } Storage;

typedef struct {
    const char *name; /* interned */
    BatchType type;
    bool typed;   /* false if the list names no type, which leaves it BATCH_TEXT */
    char *format; /* of a date or timestamp, as strftime spells it; or NULL */
    Storage storage;
    uint8_t places; /* after the point that is left out */
} Column;

/* All zeros is no columns. */
typedef struct {
    const BatchSchema *schema;
    Column *items;
    size_t count;
} Columns;

/* Fails with batch.config, and then leaves no columns. */
bool columns_parse(const char *text, Columns *columns, GError **error);

/* The same for a fixed-width file's property of that name, which may also hold decimal(2), packed(2) and zoned(2). */
bool columns_parse_fixed(const char *property, const char *text, Columns *columns, GError **error);

void columns_clear(Columns *columns);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Columns, columns_clear)

#define COLUMN_UNMATCHED SIZE_MAX

/* Gives each column the index of its name, or COLUMN_UNMATCHED, and returns how many have one. A name that is spelled
 * just so wins over one in another case or spacing. `doubtful` gets a column that two names fit equally well, or NULL.
 */
size_t columns_match(const Columns *columns, const char *const *names, size_t count, size_t *fields,
                     const Column **doubtful);

/* One spelling for all lists that mean the same. */
char *columns_describe(const Columns *columns);
