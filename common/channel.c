#include "common/channel.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/limits.h"

typedef uint32_t Length;

void channel_init(Channel *channel, int fd)
{
    *channel = (Channel){.fd = fd, .input = g_byte_array_new(), .output = g_byte_array_new()};
}

void channel_clear(Channel *channel)
{
    close(channel->fd);
    g_byte_array_unref(channel->input);
    g_byte_array_unref(channel->output);
}

void channel_send(Channel *channel, const void *message)
{
    Length length = (Length)protobuf_c_message_get_packed_size(message);
    g_byte_array_append(channel->output, (const uint8_t *)&length, sizeof length);
    g_byte_array_set_size(channel->output, channel->output->len + length);
    protobuf_c_message_pack(message, channel->output->data + channel->output->len - length);
    channel_flush(channel);
}

void channel_flush(Channel *channel)
{
    GByteArray *output = channel->output;
    guint done = 0;
    while (done < output->len) {
        ssize_t sent = send(channel->fd, output->data + done, output->len - done, MSG_NOSIGNAL);
        if (sent >= 0)
            done += (guint)sent;
        else if (errno == EAGAIN)
            break;
        else if (errno != EINTR)
            done = output->len; /* The reading side finds out that the peer is gone. */
    }
    g_byte_array_remove_range(output, 0, done);
}

void *channel_receive(Channel *channel, const ProtobufCMessageDescriptor *descriptor)
{
    GByteArray *input = channel->input;
    while (!channel->closed) {
        Length length = 0;
        if (input->len >= sizeof length)
            memcpy(&length, input->data, sizeof length);
        if (input->len >= sizeof length + length) {
            void *message = message_unpack(descriptor, input->data + sizeof length, length);
            g_byte_array_remove_range(input, 0, sizeof length + length);
            channel->closed = !message;
            return message;
        }
        uint8_t block[16384];
        ssize_t got = read(channel->fd, block, sizeof block);
        if (got > 0 && length <= MAX_FRAME_SIZE)
            g_byte_array_append(input, block, (guint)got);
        else if (got < 0 && errno == EAGAIN)
            break;
        else
            channel->closed = got >= 0 || errno != EINTR;
    }
    return NULL;
}
