#include "worker/executor/uplink.h"

#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "common/channel.h"

struct Uplink {
    Channel channel; /* the main thread sends, and the listening thread receives */
    atomic_bool stopping, paused;
    atomic_uint_fast64_t acknowledged;

    GMutex lock;
    GCond changed;
    ToExecutor *next;
    uint64_t attempt; /* 0 between tasks */
    uint64_t awaited; /* the number of the report that the main thread waits on, or 0 */
    Ack *answer;
    bool closed;

    GMutex handler_lock; /* apart, since a handler may ask whether we are stopping, or sleep */
    void (*stop_handler)(void *data);
    void *stop_data;
};

enum { SECONDS_TO_EXIT = 5 };

static void die_with_children(void)
{
    kill(0, SIGKILL);
}

/* Returns whether a stop has just come. */
static bool take_ack(Uplink *uplink, ToExecutor *message)
{
    const Ack *ack = message->ack;
    bool awaited = uplink->awaited && (ack->number >= uplink->awaited || ack->verdict == ACK__VERDICT__FENCED);
    /* One that waits gets the chance to remove what it has just made. */
    if (ack->verdict == ACK__VERDICT__FENCED && !awaited)
        die_with_children();
    if (ack->number > uplink->acknowledged)
        uplink->acknowledged = ack->number;
    bool stop = ack->verdict == ACK__VERDICT__STOP && !atomic_exchange(&uplink->stopping, true);
    if (awaited) {
        uplink->awaited = 0;
        uplink->answer = g_steal_pointer(&message->ack);
    }
    return stop;
}

static void take(Uplink *uplink, ToExecutor *taken)
{
    g_autoptr(ToExecutor) message = taken;
    bool stop = false;
    g_mutex_lock(&uplink->lock);
    uplink->paused = message->paused;
    if (message->task) {
        uplink->attempt = message->task->attempt;
        uplink->stopping = false;
        uplink->acknowledged = 0;
        uplink->next = g_steal_pointer(&message);
    } else if (message->ack && message->ack->attempt == uplink->attempt) {
        stop = take_ack(uplink, message);
    }
    g_cond_broadcast(&uplink->changed);
    g_mutex_unlock(&uplink->lock);

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&uplink->handler_lock);
    if (stop && uplink->stop_handler)
        uplink->stop_handler(uplink->stop_data);
}

static void *listen_to_supervisor(void *data)
{
    Uplink *uplink = data;
    for (ToExecutor *message = NULL; (message = channel_receive(&uplink->channel, &to_executor__descriptor));)
        take(uplink, message);

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&uplink->lock);
    if (uplink->attempt)
        die_with_children();
    alarm(SECONDS_TO_EXIT);
    uplink->closed = true;
    g_cond_broadcast(&uplink->changed);
    return NULL;
}

Uplink *uplink_start(int fd)
{
    Uplink *uplink = g_new0(Uplink, 1);
    channel_init(&uplink->channel, fd);
    g_thread_unref(g_thread_new("uplink", listen_to_supervisor, uplink));
    return uplink;
}

ToExecutor *uplink_next_task(Uplink *uplink)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&uplink->lock);
    while (!uplink->next && !uplink->closed)
        g_cond_wait(&uplink->changed, &uplink->lock);
    return g_steal_pointer(&uplink->next);
}

void uplink_send(Uplink *uplink, Report *report)
{
    report->number++;
    if (report->state != REPORT__STATE__RUNNING) {
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&uplink->lock);
        uplink->attempt = 0;
    }
    channel_send(&uplink->channel, report);
}

Ack *uplink_ask(Uplink *uplink, Report *report)
{
    g_mutex_lock(&uplink->lock);
    uplink->awaited = report->number + 1;
    g_mutex_unlock(&uplink->lock);

    report->waiting = true;
    uplink_send(uplink, report);
    report->waiting = false;

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&uplink->lock);
    while (!uplink->answer)
        g_cond_wait(&uplink->changed, &uplink->lock);
    return g_steal_pointer(&uplink->answer);
}

uint64_t uplink_acknowledged(Uplink *uplink)
{
    return uplink->acknowledged;
}

bool uplink_stopping(Uplink *uplink)
{
    return uplink->stopping;
}

void uplink_wait_while_paused(Uplink *uplink)
{
    if (!uplink->paused)
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&uplink->lock);
    while (uplink->paused)
        g_cond_wait(&uplink->changed, &uplink->lock);
}

bool uplink_sleep(Uplink *uplink, double seconds)
{
    int64_t until = g_get_monotonic_time() + (int64_t)(seconds > 0 ? MIN(seconds, 1e9) * G_USEC_PER_SEC : 0);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&uplink->lock);
    while (!uplink->stopping && g_cond_wait_until(&uplink->changed, &uplink->lock, until))
        continue;
    return !uplink->stopping;
}

bool uplink_on_stop(Uplink *uplink, void (*handler)(void *data), void *data)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&uplink->handler_lock);
    uplink->stop_handler = handler;
    uplink->stop_data = data;
    return !uplink->stopping;
}
