#include "common/value.h"

#include <string.h>

#include "common/decimal.h"
#include "common/error.h"
#include "common/limits.h"
#include "common/message.h"

BatchValue value_of_string(const char *string)
{
    return string ? batch_text(string, strlen(string)) : (BatchValue){0};
}

BatchValue value_list(Arena *arena, size_t count)
{
    BatchValue *members = memset(ARENA_NEW(arena, BatchValue, count), 0, count * sizeof(BatchValue));
    return (BatchValue){.type = BATCH_LIST, .length = (uint32_t)count, .as.many.values = members};
}

BatchValue value_map(Arena *arena, size_t room)
{
    return (BatchValue){.type = BATCH_MAP, .as.many.values = ARENA_NEW(arena, BatchValue, 2 * room)};
}

void value_map_add(BatchValue *map, const char *name, BatchValue value)
{
    map->as.many.values[map->length++] = value_of_string(name);
    map->as.many.values[map->length++] = value;
}

const BatchValue *batch_lookup(const BatchValue *container, const char *name)
{
    if (container->type == BATCH_RECORD) {
        int index = batch_schema_find(container->as.many.schema, name);
        return index < 0 ? NULL : &container->as.many.values[index];
    }
    size_t length = strlen(name);
    for (size_t i = 0; container->type == BATCH_MAP && i < container->length; i += 2) {
        const BatchValue *key = &container->as.many.values[i];
        if (key->type == BATCH_TEXT && key->length == length && memcmp(key->as.text, name, length) == 0)
            return key + 1;
    }
    return NULL;
}

const char *value_type_name(BatchType type)
{
    static const char *const names[] = {
        [BATCH_NULL] = "null",
        [BATCH_BOOL] = "a boolean",
        [BATCH_INT] = "an integer",
        [BATCH_FLOAT] = "a number",
        [BATCH_DECIMAL] = "a decimal",
        [BATCH_DATE] = "a date",
        [BATCH_TIMESTAMP] = "a timestamp",
        [BATCH_TEXT] = "text",
        [BATCH_BYTES] = "bytes",
        [BATCH_LIST] = "a list",
        [BATCH_MAP] = "a table",
        [BATCH_RECORD] = "a record",
    };
    return names[type];
}

static bool members_equal(const BatchValue *left, const BatchValue *right)
{
    if (left->length != right->length || (left->type == BATCH_RECORD && left->as.many.schema != right->as.many.schema))
        return false;
    for (size_t i = 0; i < left->length; i++)
        if (!value_equal(&left->as.many.values[i], &right->as.many.values[i]))
            return false;
    return true;
}

bool value_equal(const BatchValue *left, const BatchValue *right)
{
    bool exact = (left->type == BATCH_INT || left->type == BATCH_DECIMAL) &&
                 (right->type == BATCH_INT || right->type == BATCH_DECIMAL);
    if (exact && (left->type == BATCH_DECIMAL || right->type == BATCH_DECIMAL))
        return decimal_compare(left, right) == 0;
    if (left->type != right->type)
        return false;
    if (left->type == BATCH_TEXT || left->type == BATCH_BYTES)
        return left->length == right->length && (!left->length || !memcmp(left->as.text, right->as.text, left->length));
    if (value_is_container(left))
        return members_equal(left, right);
    return left->type == BATCH_NULL || left->as.integer == right->as.integer;
}

BatchValue value_copy(Arena *arena, const BatchValue *value)
{
    BatchValue copy = *value;
    if (value->type == BATCH_TEXT || value->type == BATCH_BYTES) {
        copy.as.text = arena_copy(arena, value->as.text, value->length);
    } else if (value_is_container(value)) {
        copy.spare = 0;
        copy.as.many.values = ARENA_NEW(arena, BatchValue, value->length);
        for (size_t i = 0; i < value->length; i++)
            copy.as.many.values[i] = value_copy(arena, &value->as.many.values[i]);
    }
    return copy;
}

ProtobufCBinaryData value_pack(Arena *arena, const BatchValue *value)
{
    Value message = VALUE__INIT;
    message.type = value->type;
    message.has_scale = value->scale != 0;
    message.scale = value->scale;
    switch ((BatchType)value->type) {
    case BATCH_NULL:
        return (ProtobufCBinaryData){0};
    case BATCH_BOOL:
    case BATCH_INT:
    case BATCH_DATE:
    case BATCH_TIMESTAMP:
        message.has_integer = true;
        message.integer = value->as.integer;
        break;
    case BATCH_FLOAT:
        message.has_bits = true;
        memcpy(&message.bits, &value->as.real, sizeof message.bits);
        break;
    case BATCH_DECIMAL:
        message.has_integer = message.has_bits = true;
        message.integer = value->as.decimal.high;
        message.bits = value->as.decimal.low;
        break;
    case BATCH_TEXT:
    case BATCH_BYTES:
        message.has_text = true;
        message.text = (ProtobufCBinaryData){value->length, (uint8_t *)value->as.text};
        break;
    case BATCH_RECORD:
        message.n_names = value->length;
        message.names = (char **)value->as.many.schema->names;
        G_GNUC_FALLTHROUGH;
    case BATCH_LIST:
    case BATCH_MAP:
        message.n_members = value->length;
        message.members = ARENA_NEW(arena, ProtobufCBinaryData, value->length);
        for (size_t i = 0; i < value->length; i++)
            message.members[i] = value_pack(arena, &value->as.many.values[i]);
        break;
    }
    return message_pack_in(arena, &message);
}

static bool is_well_formed(const Value *message)
{
    return message->type <= BATCH_RECORD && message->scale <= 38 &&
           (message->type != BATCH_MAP || message->n_members % 2 == 0) &&
           (message->type != BATCH_RECORD || message->n_members == message->n_names);
}

static bool unpack(Arena *arena, ProtobufCBinaryData packed, int depth, BatchValue *value)
{
    *value = (BatchValue){0};
    if (packed.len == 0)
        return true;
    g_autoptr(Value) message = value__unpack(NULL, packed.len, packed.data);
    /* The engine wraps a value in a few levels of its own. */
    if (!message || !is_well_formed(message) || depth > 2 * MAX_VALUE_DEPTH)
        return false;
    value->type = (uint8_t)message->type;
    value->scale = (uint8_t)message->scale;
    if (value->type == BATCH_FLOAT) {
        memcpy(&value->as.real, &message->bits, sizeof message->bits);
    } else if (value->type == BATCH_DECIMAL) {
        value->as.decimal.low = message->bits;
        value->as.decimal.high = message->integer;
    } else if (value->type == BATCH_TEXT || value->type == BATCH_BYTES) {
        value->length = (uint32_t)message->text.len;
        value->as.text = arena_copy(arena, message->text.data, message->text.len);
    } else if (value_is_container(value)) {
        value->length = (uint32_t)message->n_members;
        value->as.many.values = ARENA_NEW(arena, BatchValue, message->n_members);
        if (value->type == BATCH_RECORD)
            value->as.many.schema = batch_schema((const char *const *)message->names, message->n_names);
        for (size_t i = 0; i < message->n_members; i++)
            if (!unpack(arena, message->members[i], depth + 1, &value->as.many.values[i]))
                return false;
    } else {
        value->as.integer = message->integer;
    }
    return true;
}

bool value_unpack(Arena *arena, ProtobufCBinaryData packed, BatchValue *value, GError **error)
{
    return unpack(arena, packed, 0, value) || fail(error, "batch.io", "stored data is damaged, or nested too deeply");
}
