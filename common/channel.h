/* channel.h: messages over the socket pair between an executor and its parent. Each is preceded by its length. */
#pragma once
#include "common/message.h"

typedef struct {
    int fd;
    GByteArray *input, *output;
    bool closed; /* by the other side */
} Channel;

/* Takes the descriptor. Whether these functions wait follows its O_NONBLOCK flag. */
void channel_init(Channel *channel, int fd);
void channel_clear(Channel *channel);

/* What could not be written at once stays in `output`, for channel_flush(). */
void channel_send(Channel *channel, const void *message);
void channel_flush(Channel *channel);

/* NULL if there is none yet, or the channel is closed. */
void *channel_receive(Channel *channel, const ProtobufCMessageDescriptor *descriptor);
