/* value_text.h: scalar values to and from the text that files and databases hold. */
#pragma once
#include <glib.h>

#include "common/value_type.h"

enum { SCALAR_TEXT_ROOM = 64 };

/* Writes a bool, int, float, decimal, date or timestamp, and returns the end. Dates are ISO 8601, and a float has the
 * fewest digits that read back the same. All SCALAR_TEXT_ROOM bytes may be overwritten. */
char *scalar_format(const BatchValue *value, char *room);

/* Reads one of those types, in any spelling that can mean only one thing. Fails with batch.data.value, quoting the
 * text. */
bool scalar_parse(BatchType type, BatchBytes text, BatchValue *value, GError **error);

/* Appends any value: null as nothing, text as it is, and a list, map or record as JSON. */
void value_append_text(GString *out, const BatchValue *value);

/* The same text, which the caller frees. */
char *value_to_text(const BatchValue *value);

/* The text of a value that is no container: its own, or else what scalar_format() puts in `room`. */
static inline BatchBytes scalar_text(const BatchValue *value, char *room)
{
    if (value->type == BATCH_TEXT || value->type == BATCH_BYTES)
        return (BatchBytes){value->as.text, value->length};
    return (BatchBytes){room, (size_t)(scalar_format(value, room) - room)};
}
