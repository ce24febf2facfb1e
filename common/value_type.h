/* The one value type. Plain C, because it is part of the plugin ABI. */
#ifndef BATCHYARD_VALUE_TYPE_H
#define BATCHYARD_VALUE_TYPE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    BATCH_NULL,
    BATCH_BOOL,      /* as.integer, 0 or 1 */
    BATCH_INT,       /* as.integer */
    BATCH_FLOAT,     /* as.real */
    BATCH_DECIMAL,   /* as.decimal, a 128-bit integer of at most 38 digits, divided by 10^scale */
    BATCH_DATE,      /* as.integer, days since 1970-01-01 */
    BATCH_TIMESTAMP, /* as.integer, microseconds since 1970; scale is 1 for an instant in UTC, 0 with no time zone */
    BATCH_TEXT,      /* as.text, `length` bytes, not terminated */
    BATCH_BYTES,     /* the same */
    BATCH_LIST,      /* as.many.values, `length` of them */
    BATCH_MAP,       /* as.many.values, `length` of them: key, value, key, value... */
    BATCH_RECORD,    /* as.many.values, one for each name of as.many.schema; scale is 1 if it was a Lua table */
} BatchType;

/* Ordered field names. Schemas are interned and never freed, so equal pointers mean equal names. */
typedef struct {
    uint32_t count;
    uint32_t id; /* small, and unique in the process */
    const char *const *names;
} BatchSchema;

/* A value lends what it points to. All zeros is null. */
typedef struct BatchValue {
    uint8_t type; /* a BatchType */
    uint8_t scale;
    uint16_t spare; /* of a record: unused slots after its values, which new fields take */
    uint32_t length;
    union {
        int64_t integer;
        double real;
        const char *text;
        struct {
            uint64_t low;
            int64_t high;
        } decimal;
        struct {
            struct BatchValue *values;
            const BatchSchema *schema;
        } many;
    } as;
} BatchValue;

typedef struct {
    const char *data;
    size_t size;
} BatchBytes;

/* Sets each member by itself. With an initializer GCC builds the value on the stack and loads it back, which stalls. */
static inline BatchValue batch_value(BatchType type, uint8_t scale, uint32_t length, uint64_t low, int64_t high)
{
    BatchValue value;
    value.type = (uint8_t)type;
    value.scale = scale;
    value.spare = 0;
    value.length = length;
    value.as.decimal.low = low;
    value.as.decimal.high = high;
    return value;
}

static inline BatchValue batch_int(int64_t integer)
{
    return batch_value(BATCH_INT, 0, 0, (uint64_t)integer, 0);
}

static inline BatchValue batch_bool(bool truth)
{
    return batch_value(BATCH_BOOL, 0, 0, truth, 0);
}

static inline BatchValue batch_text(const char *text, size_t length)
{
    BatchValue value = batch_value(BATCH_TEXT, 0, (uint32_t)length, 0, 0);
    value.as.text = text;
    return value;
}

static inline BatchValue batch_bytes(const void *data, size_t size)
{
    BatchValue value = batch_text((const char *)data, size);
    value.type = BATCH_BYTES;
    return value;
}

const BatchSchema *batch_schema(const char *const *names, size_t count);

/* The schema with one more name at its end. */
const BatchSchema *batch_schema_with(const BatchSchema *schema, const char *name);

/* The name's index, or -1. */
int batch_schema_find(const BatchSchema *schema, const char *name);

/* What a record, or a map with text keys, holds under that name; NULL if it has no such name. */
const BatchValue *batch_lookup(const BatchValue *container, const char *name);

#endif
