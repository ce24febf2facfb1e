#include "common/backlog.h"

#include <stdatomic.h>
#include <zmq.h>

#include "common/limits.h"

struct Backlog {
    atomic_size_t size;
};

typedef struct {
    Backlog *backlog;
    GBytes *frame;
} Queued;

Backlog *backlog_new(void)
{
    return g_atomic_rc_box_new0(Backlog);
}

void backlog_release(Backlog *backlog)
{
    g_atomic_rc_box_release(backlog);
}

bool backlog_is_empty(const Backlog *backlog)
{
    return backlog->size == 0;
}

bool backlog_is_full(const Backlog *backlog)
{
    return backlog->size >= MAX_MESSAGE_SIZE;
}

/* On any of ZeroMQ's threads. */
static void note_gone(void *data, void *hint)
{
    g_autofree Queued *queued = hint;
    queued->backlog->size -= g_bytes_get_size(queued->frame);
    backlog_release(queued->backlog);
    g_bytes_unref(queued->frame);
}

bool backlog_send(Backlog *backlog, void *socket, GBytes *frame)
{
    Queued *queued = g_new(Queued, 1);
    *queued = (Queued){g_atomic_rc_box_acquire(backlog), g_bytes_ref(frame)};
    backlog->size += g_bytes_get_size(frame);
    zmq_msg_t message;
    zmq_msg_init_data(&message, (void *)g_bytes_get_data(frame, NULL), g_bytes_get_size(frame), note_gone, queued);
    bool sent = zmq_msg_send(&message, socket, ZMQ_DONTWAIT) >= 0;
    zmq_msg_close(&message);
    return sent;
}
