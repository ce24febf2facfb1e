#include "worker/executor/uplink.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "common/channel.h"
#include "worker/executor/fuse.h"

struct Uplink {
    Channel channel; /* the main thread sends, and whoever holds `reading` receives */
    GMutex reading;
    int doorbell; /* an epoll descriptor, which wakes the listening thread */
    atomic_bool stopping, paused;
    atomic_uint_fast64_t acknowledged;

    GMutex lock;
    GCond changed;
    ToExecutor *next;
    uint64_t attempt; /* 0 between tasks */
    uint64_t awaited; /* the number of the report that the main thread waits on, or 0 */
    Ack *answer;
    bool commits;        /* the task can change its target with no further word from the coordinator */
    bool held;           /* the main thread waits for word */
    Millis stands_until; /* from the acks, or 0 */
    Fuse fuse;

    GMutex handler_lock; /* apart, since a handler may ask whether we are stopping, or sleep */
    void (*stop_handler)(void *data);
    void *stop_data;
};

enum { SECONDS_TO_EXIT = 5, SHORTEST_FUSE = 500 };

static void die_with_children(void)
{
    kill(0, SIGKILL);
}

/* An answer that has been long on its way is nothing to act on. */
static bool word_is_stale(const Uplink *uplink)
{
    return uplink->commits && uplink->stands_until && clock_monotonic() + SHORTEST_FUSE > uplink->stands_until;
}

/* Where nobody may be left to seal after this attempt, it must be dead before its step can end. Only one that is held
 * until fresh word comes may live on. */
static void tend_fuse(Uplink *uplink)
{
    bool harmless = !uplink->commits || (uplink->held && (uplink->paused || word_is_stale(uplink)));
    fuse_set(&uplink->fuse, harmless ? 0 : uplink->stands_until);
}

static void set_held(Uplink *uplink, bool held)
{
    uplink->held = held;
    tend_fuse(uplink);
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
    if (ack->has_stands_until)
        uplink->stands_until = ack->stands_until;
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
        uplink->stands_until = 0;
        uplink->commits = message->task->kind == TASK__KIND__PUBLISH;
        uplink->next = g_steal_pointer(&message);
    } else if (message->ack && message->ack->attempt == uplink->attempt) {
        stop = take_ack(uplink, message);
    }
    tend_fuse(uplink);
    g_cond_broadcast(&uplink->changed);
    g_mutex_unlock(&uplink->lock);

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&uplink->handler_lock);
    if (stop && uplink->stop_handler)
        uplink->stop_handler(uplink->stop_data);
}

static void take_all(Uplink *uplink)
{
    for (ToExecutor *message = NULL; (message = channel_receive(&uplink->channel, &to_executor__descriptor));)
        take(uplink, message);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&uplink->lock);
    if (uplink->channel.closed && uplink->attempt)
        die_with_children();
}

static void *listen_to_supervisor(void *data)
{
    Uplink *uplink = data;
    for (bool closed = false; !closed;) {
        epoll_wait(uplink->doorbell, &(struct epoll_event){0}, 1, -1);
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&uplink->reading);
        take_all(uplink);
        closed = uplink->channel.closed;
    }
    return NULL;
}

static void set_doorbell(Uplink *uplink, int operation, uint32_t events)
{
    epoll_ctl(uplink->doorbell, operation, uplink->channel.fd, &(struct epoll_event){.events = events});
}

static void await_socket(const Uplink *uplink, short events)
{
    poll(&(struct pollfd){uplink->channel.fd, events, 0}, 1, -1);
}

/* While it has nothing else to do, the main thread listens for itself, which saves waking one thread to wake another.
 */
static void *await_arrival(Uplink *uplink, void **place)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&uplink->reading);
    set_doorbell(uplink, EPOLL_CTL_MOD, 0);
    while (!*place && !uplink->channel.closed) {
        await_socket(uplink, POLLIN);
        take_all(uplink);
    }
    set_doorbell(uplink, EPOLL_CTL_MOD, EPOLLIN);
    return g_steal_pointer(place);
}

Uplink *uplink_start(int fd)
{
    Uplink *uplink = g_new0(Uplink, 1);
    fcntl(fd, F_SETFL, O_NONBLOCK);
    channel_init(&uplink->channel, fd);
    fuse_init(&uplink->fuse);
    uplink->doorbell = epoll_create1(EPOLL_CLOEXEC);
    set_doorbell(uplink, EPOLL_CTL_ADD, EPOLLIN);
    g_thread_unref(g_thread_new("uplink", listen_to_supervisor, uplink));
    return uplink;
}

ToExecutor *uplink_next_task(Uplink *uplink)
{
    ToExecutor *next = await_arrival(uplink, (void **)&uplink->next);
    if (!next)
        alarm(SECONDS_TO_EXIT);
    return next;
}

void uplink_send(Uplink *uplink, Report *report)
{
    report->number++;
    if (report->state != REPORT__STATE__RUNNING) {
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&uplink->lock);
        uplink->attempt = 0;
        uplink->commits = false;
        tend_fuse(uplink);
    }
    channel_send(&uplink->channel, report);
    while (uplink->channel.output->len) {
        await_socket(uplink, POLLOUT);
        channel_flush(&uplink->channel);
    }
}

Ack *uplink_ask(Uplink *uplink, Report *report)
{
    g_mutex_lock(&uplink->lock);
    uplink->awaited = report->number + 1;
    uplink->commits |= report->writer_kind == WRITER_KIND__TRANSACTIONAL;
    set_held(uplink, true);
    g_mutex_unlock(&uplink->lock);

    report->waiting = true;
    uplink_send(uplink, report);
    report->waiting = false;
    Ack *answer = await_arrival(uplink, (void **)&uplink->answer);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&uplink->lock);
    while (answer->verdict != ACK__VERDICT__FENCED && word_is_stale(uplink))
        g_cond_wait(&uplink->changed, &uplink->lock);
    set_held(uplink, false);
    return answer;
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
    set_held(uplink, true);
    while (uplink->paused || word_is_stale(uplink))
        g_cond_wait(&uplink->changed, &uplink->lock);
    set_held(uplink, false);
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
