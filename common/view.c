#include "common/view.h"

#include <string.h>
#include <time.h>

static const char *camel_case(Arena *arena, const char *name)
{
    char *camel = arena_alloc(arena, strlen(name) + 1), *out = camel;
    for (const char *at = name; *at; at++)
        if (*at == '_')
            *out++ = g_ascii_toupper(*++at);
        else
            *out++ = *at;
    *out = '\0';
    return camel;
}

static BatchValue view_of_time(Arena *arena, int64_t millis)
{
    struct tm time;
    char text[64];
    if (millis <= 0 || !gmtime_r(&(time_t){millis / 1000}, &time))
        return (BatchValue){0};
    size_t length = strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S", &time);
    length += (size_t)g_snprintf(text + length, sizeof text - length, ".%03dZ", (int)(millis % 1000));
    return value_of_string(arena_copy(arena, text, length));
}

static BatchValue view_of_fault(Arena *arena, const Fault *fault)
{
    BatchValue map = value_map(arena, 5);
    value_map_add(&map, "class", value_of_string(fault->error_class));
    value_map_add(&map, "message", value_of_string(fault->message));
    if (fault->file)
        value_map_add(&map, "file", value_of_string(fault->file));
    if (fault->line)
        value_map_add(&map, "line", batch_int(fault->line));
    if (fault->record)
        value_map_add(&map, "record", value_of_string(fault->record));
    return map;
}

static BatchValue view_of_element(Arena *arena, const ProtobufCFieldDescriptor *field, const void *elements, size_t i)
{
    switch (field->type) {
    case PROTOBUF_C_TYPE_MESSAGE:
        return view_of_message(arena, ((void *const *)elements)[i]);
    case PROTOBUF_C_TYPE_STRING:
        return value_of_string(((char *const *)elements)[i]);
    case PROTOBUF_C_TYPE_ENUM:
        return value_of_string(
            protobuf_c_enum_descriptor_get_value(field->descriptor, ((const int *)elements)[i])->name);
    case PROTOBUF_C_TYPE_BOOL:
        return batch_bool(((const protobuf_c_boolean *)elements)[i]);
    case PROTOBUF_C_TYPE_DOUBLE:
        return (BatchValue){.type = BATCH_FLOAT, .as.real = ((const double *)elements)[i]};
    case PROTOBUF_C_TYPE_UINT32:
    case PROTOBUF_C_TYPE_SINT32:
        return ((const int32_t *)elements)[i] < 0 ? (BatchValue){0} : batch_int(((const int32_t *)elements)[i]);
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_UINT64: {
        int64_t number = ((const int64_t *)elements)[i];
        return g_str_has_suffix(field->name, "_time") ? view_of_time(arena, number) : batch_int(number);
    }
    default:
        g_assert_not_reached();
    }
}

static BatchValue view_of_field(Arena *arena, const void *message, const ProtobufCFieldDescriptor *field)
{
    bool has_flag = field->label == PROTOBUF_C_LABEL_OPTIONAL && field->quantifier_offset;
    if (has_flag && !G_STRUCT_MEMBER(protobuf_c_boolean, message, field->quantifier_offset))
        return (BatchValue){0};
    if (field->label != PROTOBUF_C_LABEL_REPEATED)
        return view_of_element(arena, field, G_STRUCT_MEMBER_P(message, field->offset), 0);
    size_t count = G_STRUCT_MEMBER(size_t, message, field->quantifier_offset);
    const void *elements = G_STRUCT_MEMBER(void *, message, field->offset);
    if (field->descriptor == &pair__descriptor) {
        BatchValue map = value_map(arena, count);
        for (Pair *const *pair = elements; count--; pair++)
            value_map_add(&map, (*pair)->name, value_of_string((*pair)->value));
        return map;
    }
    BatchValue list = value_list(arena, count);
    for (size_t i = 0; i < count; i++)
        list.as.many.values[i] = view_of_element(arena, field, elements, i);
    return list;
}

BatchValue view_of_member(Arena *arena, const void *message, const char *name)
{
    const ProtobufCMessageDescriptor *descriptor = ((const ProtobufCMessage *)message)->descriptor;
    return view_of_field(arena, message, protobuf_c_message_descriptor_get_field_by_name(descriptor, name));
}

BatchValue view_of_message(Arena *arena, const void *message)
{
    if (!message)
        return (BatchValue){0};
    const ProtobufCMessageDescriptor *descriptor = ((const ProtobufCMessage *)message)->descriptor;
    if (descriptor == &fault__descriptor)
        return view_of_fault(arena, message);
    BatchValue map = value_map(arena, descriptor->n_fields);
    for (size_t i = 0; i < descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &descriptor->fields[i];
        value_map_add(&map, camel_case(arena, field->name), view_of_field(arena, message, field));
    }
    return map;
}
