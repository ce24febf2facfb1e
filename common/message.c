#include "common/message.h"

#include <stdlib.h>
#include <string.h>

#include "common/error.h"
#include "common/limits.h"

void *message_new(const ProtobufCMessageDescriptor *descriptor)
{
    ProtobufCMessage *message = g_malloc(descriptor->sizeof_message);
    descriptor->message_init(message);
    for (size_t i = 0; i < descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &descriptor->fields[i];
        if (field->label == PROTOBUF_C_LABEL_REQUIRED && field->type == PROTOBUF_C_TYPE_MESSAGE)
            G_STRUCT_MEMBER(void *, message, field->offset) = message_new(field->descriptor);
    }
    return message;
}

void *message_copy(const void *message)
{
    if (!message)
        return NULL;
    g_autoptr(GBytes) packed = message_pack(message);
    return protobuf_c_message_unpack(((const ProtobufCMessage *)message)->descriptor, NULL, g_bytes_get_size(packed),
                                     g_bytes_get_data(packed, NULL));
}

static void *allocate_in(void *arena, size_t size)
{
    return arena_alloc(arena, size);
}

static void leave_in(void *arena, void *memory)
{
}

void *message_copy_in(Arena *arena, const void *message)
{
    Binary packed = message_pack_in(arena, message);
    return protobuf_c_message_unpack(((const ProtobufCMessage *)message)->descriptor,
                                     &(ProtobufCAllocator){allocate_in, leave_in, arena}, packed.len, packed.data);
}

void message_free(void *message)
{
    protobuf_c_message_free_unpacked(message, NULL);
}

GBytes *message_pack(const void *message)
{
    uint8_t *data = g_malloc(protobuf_c_message_get_packed_size(message) + 1);
    return g_bytes_new_take(data, protobuf_c_message_pack(message, data));
}

Binary message_pack_in(Arena *arena, const void *message)
{
    uint8_t *data = arena_alloc(arena, protobuf_c_message_get_packed_size(message));
    return (Binary){protobuf_c_message_pack(message, data), data};
}

bool message_check_size(const void *message, const char *what, GError **error)
{
    return protobuf_c_message_get_packed_size(message) <= MAX_MESSAGE_SIZE ||
           fail(error, "batch.limit", "%s exceeds the limit of %zu MiB for a message", what,
                MAX_MESSAGE_SIZE / MEBIBYTE);
}

/* protobuf-c accepts any number for an enum, and we index tables with them. */
static bool enums_are_known(const ProtobufCMessage *message)
{
    for (size_t i = 0; message && i < message->descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];
        bool repeated = field->label == PROTOBUF_C_LABEL_REPEATED;
        size_t count = repeated ? G_STRUCT_MEMBER(size_t, message, field->quantifier_offset) : 1;
        const void *members =
            repeated ? G_STRUCT_MEMBER(void *, message, field->offset) : G_STRUCT_MEMBER_P(message, field->offset);
        for (size_t n = 0; field->type == PROTOBUF_C_TYPE_ENUM && n < count; n++)
            if (!protobuf_c_enum_descriptor_get_value(field->descriptor, ((const int *)members)[n]))
                return false;
        for (size_t n = 0; field->type == PROTOBUF_C_TYPE_MESSAGE && n < count; n++)
            if (!enums_are_known(((ProtobufCMessage *const *)members)[n]))
                return false;
    }
    return true;
}

static void *allocate_within(void *room, size_t size)
{
    size_t *left = room;
    if (size > *left)
        return NULL;
    *left -= size;
    return malloc(size);
}

static void give_back(void *room, void *memory)
{
    free(memory);
}

void *message_unpack_within(const ProtobufCMessageDescriptor *descriptor, const void *data, size_t size, size_t room)
{
    ProtobufCMessage *message =
        protobuf_c_message_unpack(descriptor, &(ProtobufCAllocator){allocate_within, give_back, &room}, size, data);
    if (!enums_are_known(message))
        g_clear_pointer(&message, message_free);
    return message;
}

void *message_unpack(const ProtobufCMessageDescriptor *descriptor, const void *data, size_t size)
{
    return message_unpack_within(descriptor, data, size, SIZE_MAX);
}

uint32_t message_format(const void *data, size_t size)
{
    enum { FIELD_ONE = 1 << 3, MORE = 0x80, LONGEST_NUMBER = 5 };
    const uint8_t *bytes = data;
    uint32_t format = 0;
    for (size_t i = 1; i < size && i <= LONGEST_NUMBER && bytes[0] == FIELD_ONE; i++) {
        format |= (uint32_t)(bytes[i] & ~MORE) << 7 * (i - 1);
        if (!(bytes[i] & MORE))
            return format;
    }
    return 0;
}

void set_string(char **field, const char *value)
{
    char *copy = g_strdup(value);
    g_free(*field);
    *field = copy;
}

void set_binary(Binary *field, const void *data, size_t size)
{
    uint8_t *copy = g_memdup2(data, size);
    g_free(field->data);
    *field = (Binary){size, copy};
}

void message_replace(void **field, void *taken)
{
    message_free(*field);
    *field = taken;
}

bool binary_equal(Binary a, Binary b)
{
    return a.len == b.len && (a.len == 0 || memcmp(a.data, b.data, a.len) == 0);
}

void *repeated_grow(void *elements, size_t count, size_t element_size)
{
    /* Asking for the next power of two makes most of these calls free, without keeping a capacity. */
    return g_realloc_n(elements, (size_t)1 << g_bit_storage(count), element_size);
}

void repeated_clear(void **messages, size_t *count)
{
    while (*count)
        message_free(messages[--*count]);
}

Pair *pair_new(const char *name, const char *value)
{
    Pair *pair = message_new(&pair__descriptor);
    pair->name = g_strdup(name);
    pair->value = g_strdup(value);
    return pair;
}

const char *pair_find(Pair *const *pairs, size_t count, const char *name)
{
    while (count--)
        if (g_str_equal(pairs[count]->name, name))
            return pairs[count]->value;
    return NULL;
}

Fault *fault_new(const char *error_class, const char *format, ...)
{
    Fault *fault = message_new(&fault__descriptor);
    fault->error_class = g_strdup(error_class);
    va_list arguments;
    va_start(arguments, format);
    fault->message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return fault;
}

Fault *fault_from_error(const GError *error)
{
    return fault_new(error_class(error), "%s", error->message);
}

const char *status_name(Status status)
{
    return protobuf_c_enum_descriptor_get_value(&status__descriptor, (int)status)->name;
}

void metrics_add(Metrics *total, const Metrics *part, int sign)
{
    for (size_t i = 0; i < metrics__descriptor.n_fields; i++) {
        unsigned offset = metrics__descriptor.fields[i].offset;
        G_STRUCT_MEMBER(uint64_t, total, offset) += (uint64_t)sign * G_STRUCT_MEMBER(uint64_t, part, offset);
    }
}
