/* light_workers ENDPOINT KEY COUNT MILLIS
 * Many workers in one process. Each has a connection and a slot of its own and speaks the real protocol, but only
 * waits that long where a worker would run a batchlet. */
#include <sys/epoll.h>

#include "common/clock.h"
#include "common/limits.h"
#include "common/link.h"
#include "common/program.h"

enum { MOST_TASKS = 8, SWEEP_INTERVAL = 10, FIRST_LEASE = 2000, SOCKETS_OF_A_LINK = 3, EVENTS = 256 };

typedef struct {
    Report report; /* the latest, until its end is acknowledged */
    Millis ends_at;
} Held;

typedef struct {
    Link *link;
    char name[32];
    uint64_t session;
    Millis lease, last_heartbeat;
    Held held[MOST_TASKS];
    size_t count;
} Worker;

static Millis task_length;
static int64_t started;

static void speak(Worker *worker, FromWorker *message)
{
    message->protocol = PROTOCOL_VERSION;
    message->session = worker->session;
    message->clock = clock_monotonic();
    link_send(worker->link, message);
}

static void send_heartbeat(Worker *worker)
{
    uint64_t attempts[MOST_TASKS];
    Report *reports[MOST_TASKS];
    Heartbeat heartbeat = HEARTBEAT__INIT;
    heartbeat.name = heartbeat.host = worker->name;
    heartbeat.slots = 1;
    heartbeat.started = started;
    heartbeat.attempts = attempts;
    FromWorker message = FROM_WORKER__INIT;
    message.heartbeat = &heartbeat;
    message.reports = reports;
    for (Held *held = worker->held; held < worker->held + worker->count; held++) {
        attempts[heartbeat.n_attempts++] = held->report.attempt;
        if (!held->ends_at)
            reports[message.n_reports++] = &held->report;
    }
    speak(worker, &message);
    worker->last_heartbeat = clock_monotonic();
}

static void send_report(Worker *worker, Held *held, Report__State state)
{
    held->report.number++;
    held->report.state = state;
    held->report.waiting = state == REPORT__STATE__RUNNING;
    held->ends_at = 0;
    FromWorker message = FROM_WORKER__INIT;
    message.n_reports = 1;
    message.reports = &(Report *){&held->report};
    speak(worker, &message);
}

static void begin(Worker *worker, Held *held)
{
    if (task_length)
        held->ends_at = clock_monotonic() + task_length;
    else
        send_report(worker, held, REPORT__STATE__COMPLETED);
}

static Held *find(Worker *worker, uint64_t attempt)
{
    for (Held *held = worker->held; held < worker->held + worker->count; held++)
        if (held->report.attempt == attempt)
            return held;
    return NULL;
}

static void take_task(Worker *worker, const Task *task)
{
    if (find(worker, task->attempt) || clock_monotonic() > task->expires || worker->count == MOST_TASKS)
        return;
    Held *held = &worker->held[worker->count++];
    *held = (Held){.report = REPORT__INIT};
    held->report.attempt = task->attempt;
    if (clock_monotonic() < task->permitted_until)
        begin(worker, held);
    else
        send_report(worker, held, REPORT__STATE__RUNNING);
}

static void take_ack(Worker *worker, const Ack *ack)
{
    Held *held = find(worker, ack->attempt);
    bool answers = held && ack->number == held->report.number && !held->ends_at;
    if (held && (ack->verdict == ACK__VERDICT__FENCED || (answers && !held->report.waiting)))
        *held = worker->held[--worker->count];
    else if (answers)
        begin(worker, held);
}

/* ZeroMQ's descriptor signals only changes, and sending may swallow one, so this follows every send too. */
static void serve(Worker *worker)
{
    for (ToWorker *message; (message = link_receive(worker->link, &to_worker__descriptor)); message_free(message)) {
        worker->lease = message->lease ? message->lease : worker->lease;
        for (size_t i = 0; i < message->n_acks; i++)
            take_ack(worker, message->acks[i]);
        if (message->task)
            take_task(worker, message->task);
        if (message->roll_call)
            send_heartbeat(worker);
    }
}

static void serve_monitor(Worker *worker)
{
    for (LinkEvent event; (event = link_next_event(worker->link));)
        if (event == LINK_UP)
            send_heartbeat(worker);
    serve(worker);
}

static void sweep(Worker *worker, Millis now)
{
    bool beats = now - worker->last_heartbeat >= worker->lease / 4, ends = false;
    for (Held *held = worker->held; held < worker->held + worker->count; held++) {
        if (held->ends_at && held->ends_at <= now) {
            send_report(worker, held, REPORT__STATE__COMPLETED);
            ends = true;
        }
    }
    if (beats)
        send_heartbeat(worker);
    if (beats || ends)
        serve(worker);
}

/* An event's number is twice the worker's, and one more for its monitor. */
static void watch(int epoll, zsock_t *socket, uint64_t number)
{
    epoll_ctl(epoll, EPOLL_CTL_ADD, zsock_fd(socket), &(struct epoll_event){EPOLLIN, {.u64 = number}});
}

int main(int argc, char **argv)
{
    g_assert_cmpint(argc, ==, 5);
    size_t count = g_ascii_strtoull(argv[3], NULL, 10);
    task_length = g_ascii_strtoll(argv[4], NULL, 10);
    started = g_get_real_time();
    sockets_allow_many();
    sockets_init();
    zsys_set_max_sockets(SOCKETS_OF_A_LINK * count + 1);
    g_autoptr(GError) error = NULL;
    g_autoptr(Key) key = key_load(argv[2], &error);
    g_assert_no_error(error);

    int epoll = epoll_create1(0);
    g_autofree Worker *workers = g_new0(Worker, count);
    for (size_t i = 0; i < count; i++) {
        workers[i] = (Worker){.link = link_open(argv[1], key, &error), .session = random_id(), .lease = FIRST_LEASE};
        g_assert_no_error(error);
        g_snprintf(workers[i].name, sizeof workers[i].name, "light-%zu", i);
        watch(epoll, workers[i].link->socket, 2 * i);
        watch(epoll, workers[i].link->monitor, 2 * i + 1);
        serve_monitor(&workers[i]);
    }
    for (Millis next_sweep = 0;;) {
        struct epoll_event events[EVENTS];
        int ready = epoll_wait(epoll, events, EVENTS, SWEEP_INTERVAL);
        for (int i = 0; i < ready; i++)
            (events[i].data.u64 % 2 ? serve_monitor : serve)(&workers[events[i].data.u64 / 2]);
        Millis now = clock_monotonic();
        if (now < next_sweep)
            continue;
        for (size_t i = 0; i < count; i++)
            sweep(&workers[i], now);
        next_sweep = now + SWEEP_INTERVAL;
    }
}
