/* The story of one seed, for whoever replays it. */
#include <stdio.h>

#include "tests/unit/simulation/world.h"

void trace(const char *format, ...)
{
    if (!world.tracing)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_print("%6" G_GINT64_FORMAT " %s\n", world.now, text);
}

static void add_message(GString *text, const ProtobufCMessage *message);

/* NULL for what is zero, empty or opaque. */
static char *show_element(const ProtobufCFieldDescriptor *field, const void *elements, size_t i)
{
    switch (field->type) {
    case PROTOBUF_C_TYPE_MESSAGE: {
        GString *text = g_string_new(NULL);
        add_message(text, ((void *const *)elements)[i]);
        return g_string_free(text, text->len <= strlen("{ }"));
    }
    case PROTOBUF_C_TYPE_STRING:
        return g_strdup(((char *const *)elements)[i]);
    case PROTOBUF_C_TYPE_ENUM:
        return g_strdup(protobuf_c_enum_descriptor_get_value(field->descriptor, ((const int *)elements)[i])->name);
    case PROTOBUF_C_TYPE_BOOL:
    case PROTOBUF_C_TYPE_UINT32:
        return ((const int *)elements)[i] ? g_strdup_printf("%d", ((const int *)elements)[i]) : NULL;
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_UINT64:
    case PROTOBUF_C_TYPE_FIXED64: {
        /* The last digits of a random id are enough to follow it by. */
        uint64_t number = ((const uint64_t *)elements)[i];
        return number ? g_strdup_printf(ID, number % 10000000) : NULL;
    }
    default:
        return NULL;
    }
}

static void add_message(GString *text, const ProtobufCMessage *message)
{
    if (!message)
        return;
    g_string_append(text, "{");
    for (size_t n = 0; n < message->descriptor->n_fields; n++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[n];
        bool repeated = field->label == PROTOBUF_C_LABEL_REPEATED;
        const void *member = G_STRUCT_MEMBER_P(message, field->offset);
        for (size_t i = 0; i < (repeated ? G_STRUCT_MEMBER(size_t, message, field->quantifier_offset) : 1); i++) {
            g_autofree char *value = show_element(field, repeated ? *(void *const *)member : member, i);
            if (value && *value)
                g_string_append_printf(text, " %s=%s", field->name, g_strdelimit(value, "\n", ' '));
        }
    }
    g_string_append(text, " }");
}

void trace_message(const char *what, const char *name, const void *message)
{
    if (!world.tracing)
        return;
    g_autoptr(GString) text = g_string_new(((const ProtobufCMessage *)message)->descriptor->name);
    add_message(text, message);
    trace("%s %s: %s", what, name, text->str);
}
