/* postgres_value.h: values in PostgreSQL's binary and text forms. No I/O. */
#pragma once
#include <glib.h>

#include "common/arena.h"
#include "common/value_type.h"

/* The server's codes for its types, which never change. */
enum {
    PG_BOOL = 16,
    PG_BYTEA = 17,
    PG_INT8 = 20,
    PG_INT2 = 21,
    PG_INT4 = 23,
    PG_TEXT = 25,
    PG_FLOAT4 = 700,
    PG_FLOAT8 = 701,
    PG_CHAR = 1042,
    PG_VARCHAR = 1043,
    PG_DATE = 1082,
    PG_TIMESTAMP = 1114,
    PG_TIMESTAMPTZ = 1184,
    PG_NUMERIC = 1700,
    PG_REFCURSOR = 1790,
    PG_UUID = 2950,
};

/* Whether the value is null, or already of that type, so that the server need not parse or convert it. */
bool postgres_has_binary(const BatchValue *value, uint32_t type);

/* Appends the length and the bytes, as a field of a binary COPY has them. */
void postgres_append_binary(GString *out, const BatchValue *value, uint32_t type);

/* For a value that is not null. Fails with batch.data.value at a NUL, where the server would cut the text short. */
bool postgres_append_text(GString *out, const BatchValue *value, uint32_t type, GError **error);

/* Escapes what follows `from` as a field of a text COPY. */
void postgres_escape_for_copy(GString *out, size_t from);

/* Whether values of that type can be equal although we read them as different. `loose_text` says so of text. */
bool postgres_is_opaque(uint32_t type, bool loose_text);

/* What has no value of its kind, such as an infinite date, stays text. */
BatchValue postgres_parse(Arena *arena, BatchBytes text, uint32_t type);
