/* message.h: protobuf-c messages as ordinary owned data.
 *
 * A message on the heap owns all that it points to, whether it was unpacked or built with these functions. One on the
 * stack lends, and is only packed. */
#pragma once
#include <glib.h>
#include <stdbool.h>

#include "common/arena.h"
#include "proto/model.pb-c.h"
#include "proto/operator.pb-c.h"
#include "proto/record.pb-c.h"
#include "proto/task.pb-c.h"

typedef ProtobufCBinaryData Binary;

/* Required fields that are messages are made too. */
void *message_new(const ProtobufCMessageDescriptor *descriptor);

/* Both take NULL. */
void *message_copy(const void *message);
void message_free(void *message);

/* The copy belongs to the arena. */
void *message_copy_in(Arena *arena, const void *message);

GBytes *message_pack(const void *message);
Binary message_pack_in(Arena *arena, const void *message);

/* ZeroMQ drops an oversized message without a word, so the sender must ask. Fails with batch.limit, naming it `what`.
 */
bool message_check_size(const void *message, const char *what, GError **error);

/* NULL if the bytes are not such a message, or hold an enum value that it does not define. */
void *message_unpack(const ProtobufCMessageDescriptor *descriptor, const void *data, size_t size);

/* NULL too if that takes over `room` bytes: protobuf-c needs some fifty for a field of two. */
void *message_unpack_within(const ProtobufCMessageDescriptor *descriptor, const void *data, size_t size, size_t room);

/* A stored message starts with its format number, as field 1, in every format. This reads it without the rest, which
 * another release may lay out in any way. 0 if there is none. */
uint32_t message_format(const void *data, size_t size);

/* These replace a field with a copy of the value, which may be NULL or empty. */
void set_string(char **field, const char *value);
void set_binary(Binary *field, const void *data, size_t size);
#define SET_MESSAGE(field, value) message_replace((void **)&(field), message_copy(value))
void message_replace(void **field, void *taken);

bool binary_equal(Binary a, Binary b);

/* Adds to a repeated field, which takes the element. */
#define APPEND(message, field, element)                                                                               \
    ((message)->field = repeated_grow((message)->field, (message)->n_##field, sizeof(__typeof__(*(message)->field))), \
     (message)->field[(message)->n_##field] = (element), (void)(message)->n_##field++)
void *repeated_grow(void *elements, size_t count, size_t element_size);

/* Empties a repeated field of messages. */
#define CLEAR_MESSAGES(message, field) repeated_clear((void **)(message)->field, &(message)->n_##field)
void repeated_clear(void **messages, size_t *count);

Pair *pair_new(const char *name, const char *value);

/* The last value under that name, or NULL. */
const char *pair_find(Pair *const *pairs, size_t count, const char *name);

Fault *fault_new(const char *error_class, const char *format, ...) G_GNUC_PRINTF(2, 3);
Fault *fault_from_error(const GError *error);

const char *status_name(Status status);

static inline bool status_is_running(Status status)
{
    return status <= STATUS__STOPPING;
}

/* `sign` is 1 or -1. */
void metrics_add(Metrics *total, const Metrics *part, int sign);

static inline uint64_t metrics_skips(const Metrics *metrics)
{
    return metrics->read_skip_count + metrics->process_skip_count + metrics->write_skip_count;
}

#define MESSAGE_AUTOPTR(Type) G_DEFINE_AUTOPTR_CLEANUP_FUNC(Type, message_free)
MESSAGE_AUTOPTR(Ack)
MESSAGE_AUTOPTR(Bundle)
MESSAGE_AUTOPTR(Checkpoint)
MESSAGE_AUTOPTR(Environment)
MESSAGE_AUTOPTR(ExecutionInfo)
MESSAGE_AUTOPTR(ExecutionRecord)
MESSAGE_AUTOPTR(LogRecord)
MESSAGE_AUTOPTR(Fault)
MESSAGE_AUTOPTR(FromWorker)
MESSAGE_AUTOPTR(Inputs)
MESSAGE_AUTOPTR(InstanceRecord)
MESSAGE_AUTOPTR(Launch)
MESSAGE_AUTOPTR(Origin)
MESSAGE_AUTOPTR(Note)
MESSAGE_AUTOPTR(Plan)
MESSAGE_AUTOPTR(Report)
MESSAGE_AUTOPTR(Request)
MESSAGE_AUTOPTR(Response)
MESSAGE_AUTOPTR(Scopes)
MESSAGE_AUTOPTR(StepInfo)
MESSAGE_AUTOPTR(Task)
MESSAGE_AUTOPTR(ToExecutor)
MESSAGE_AUTOPTR(ToWorker)
MESSAGE_AUTOPTR(Value)
