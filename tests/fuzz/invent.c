#include "tests/fuzz/invent.h"

#include <math.h>

#include "common/value.h"

/* Mostly small, as ids, attempts and sessions are here; and otherwise at the edges of each width. */
static uint64_t invent_number(BatchBytes *rest)
{
    static const uint64_t edges[] = {1000, 100000, INT32_MAX, UINT32_MAX, INT64_MAX, (uint64_t)INT64_MIN, UINT64_MAX};
    uint8_t choice = take_byte(rest);
    return choice < 192 ? choice % 32 : edges[choice % G_N_ELEMENTS(edges)];
}

static char *invent_string(BatchBytes *rest)
{
    static const char *const words[] = {"",          "a",      "b",          "j",        "w",
                                        "COMPLETED", "FAILED", "batch.lost", "%s\n\xff", "hush"};
    return g_strdup(TAKE_ONE_OF(rest, words));
}

/* Any bytes, or a packed table such as persistent data is. */
static Binary invent_bytes(BatchBytes *rest)
{
    g_auto(Arena) arena = {0};
    uint8_t choice = take_byte(rest);
    BatchValue map = value_map(&arena, 1);
    value_map_add(&map, choice % 4 == 1 ? "a" : "b", batch_int(choice / 4));
    Binary packed = value_pack(&arena, &map), bytes = {0};
    BatchBytes chosen = choice % 2 ? (BatchBytes){(const char *)packed.data, packed.len} : take_bytes(rest, choice / 8);
    set_binary(&bytes, chosen.data, chosen.size);
    return bytes;
}

/* As one that was unpacked, in which a required string is never NULL. */
static void *blank_message(const ProtobufCMessageDescriptor *type)
{
    void *blank = message_new(type), *unpacked = message_copy(blank);
    message_free(blank);
    return unpacked;
}

static void change_member(const ProtobufCFieldDescriptor *field, void *member, BatchBytes *rest)
{
    static const double reals[] = {0, 0.5, 1, -1, 1e308, INFINITY, NAN};
    const ProtobufCEnumDescriptor *values = field->descriptor;
    switch (field->type) {
    case PROTOBUF_C_TYPE_MESSAGE:
        if (!*(void **)member)
            *(void **)member = blank_message(field->descriptor);
        invent_changes(*(void **)member, rest);
        break;
    case PROTOBUF_C_TYPE_STRING:
        g_free(*(char **)member);
        *(char **)member = invent_string(rest);
        break;
    case PROTOBUF_C_TYPE_BYTES:
        g_free(((Binary *)member)->data);
        *(Binary *)member = invent_bytes(rest);
        break;
    case PROTOBUF_C_TYPE_ENUM:
        *(int *)member = values->values[take_byte(rest) % values->n_values].value;
        break;
    case PROTOBUF_C_TYPE_BOOL:
        *(protobuf_c_boolean *)member = !*(protobuf_c_boolean *)member;
        break;
    case PROTOBUF_C_TYPE_DOUBLE:
        *(double *)member = TAKE_ONE_OF(rest, reals);
        break;
    case PROTOBUF_C_TYPE_UINT32:
    case PROTOBUF_C_TYPE_SINT32:
        *(uint32_t *)member = (uint32_t)invent_number(rest);
        break;
    default:
        *(uint64_t *)member = invent_number(rest);
    }
}

static size_t member_size(const ProtobufCFieldDescriptor *field)
{
    if (field->type == PROTOBUF_C_TYPE_BYTES)
        return sizeof(Binary);
    return field->type == PROTOBUF_C_TYPE_UINT32 ? sizeof(uint32_t) : sizeof(uint64_t);
}

/* One that is there, or a new one. */
static void *choose_element(void *message, const ProtobufCFieldDescriptor *field, BatchBytes *rest)
{
    size_t *count = G_STRUCT_MEMBER_P(message, field->quantifier_offset), size = member_size(field);
    char **elements = G_STRUCT_MEMBER_P(message, field->offset);
    size_t index = take_byte(rest) % (*count + 1);
    if (index == *count) {
        *elements = repeated_grow(*elements, (*count)++, size);
        memset(*elements + index * size, 0, size);
    }
    return *elements + index * size;
}

/* Returns false unless it is an optional string or message. */
static bool leave_out(void *message, const ProtobufCFieldDescriptor *field)
{
    if (field->label != PROTOBUF_C_LABEL_OPTIONAL || field->quantifier_offset)
        return false;
    void *member = g_steal_pointer((void **)G_STRUCT_MEMBER_P(message, field->offset));
    (field->type == PROTOBUF_C_TYPE_STRING ? g_free : message_free)(member);
    return true;
}

void invent_changes(void *message, BatchBytes *rest)
{
    const ProtobufCMessageDescriptor *type = ((ProtobufCMessage *)message)->descriptor;
    for (int left = take_byte(rest) % 4; left > 0; left--) {
        uint8_t choice = take_byte(rest);
        const ProtobufCFieldDescriptor *field = &type->fields[choice / 2 % type->n_fields];
        if (choice % 2 && leave_out(message, field))
            continue;
        bool repeated = field->label == PROTOBUF_C_LABEL_REPEATED;
        if (!repeated && field->quantifier_offset)
            G_STRUCT_MEMBER(protobuf_c_boolean, message, field->quantifier_offset) = true;
        change_member(
            field, repeated ? choose_element(message, field, rest) : G_STRUCT_MEMBER_P(message, field->offset), rest);
    }
}
