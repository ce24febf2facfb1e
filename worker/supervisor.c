#include "worker/supervisor.h"

#include <signal.h>

#include "common/collections.h"
#include "common/error.h"
#include "common/health.h"
#include "common/limits.h"
#include "common/link.h"
#include "common/program.h"
#include "worker/attempts.h"

enum { ASSUMED_LEASE = 2000, LONGEST_POLL = 250, KEY_COMPLAINT_INTERVAL = 30000 };

typedef struct {
    const WorkerOptions *options;
    GPtrArray *links;
    Health health;
    int signals;
    Attempts attempts;
    uint64_t session;
    Millis lease, last_heard, last_heartbeat, last_busy, last_complaint, last_key_check;
    int64_t started;
    bool signalled, draining, done;
    char *dismissal;
} Supervisor;

/* Only the coordinator that leads listens, so there is no need to know which one that is. */
static void send_to_all(void *data, FromWorker *message)
{
    Supervisor *supervisor = data;
    message->protocol = PROTOCOL_VERSION;
    message->session = supervisor->session;
    message->clock = clock_monotonic();
    FOR_EACH (Link, link, supervisor->links)
        link_send(link, message);
}

static void send_heartbeat(Supervisor *supervisor, Millis now)
{
    const WorkerOptions *options = supervisor->options;
    Heartbeat heartbeat = HEARTBEAT__INIT;
    heartbeat.name = options->name;
    heartbeat.host = (char *)g_get_host_name();
    heartbeat.slots = options->slots;
    heartbeat.labels = options->labels;
    heartbeat.n_labels = options->labels ? g_strv_length(options->labels) : 0;
    heartbeat.resident = options->resident;
    heartbeat.draining = supervisor->draining || supervisor->done;
    heartbeat.leaving = supervisor->done;
    heartbeat.started = supervisor->started;
    FromWorker message = FROM_WORKER__INIT;
    message.heartbeat = &heartbeat;
    g_auto(Arena) arena = {0};
    attempts_describe(&supervisor->attempts, &message, &arena);
    send_to_all(supervisor, &message);
    supervisor->last_heartbeat = now;
}

static void obey(Supervisor *supervisor, const Link *link, ToWorker *message, Millis now)
{
    if (message->dismissal) {
        set_string(&supervisor->dismissal, message->dismissal);
        supervisor->done = true;
    } else if (message->roll_call) {
        send_heartbeat(supervisor, now);
    } else {
        if (supervisor->attempts.paused)
            program_log("working for %s as %s", link->endpoint, supervisor->options->name);
        supervisor->draining |= message->drain;
        supervisor->lease = MAX(message->lease, 1);
        supervisor->last_heard = now;
        /* Acks first: an attempt that was fenced meanwhile must not get one more commit in. */
        attempts_obey(&supervisor->attempts, message, now);
        attempts_set_paused(&supervisor->attempts, false);
    }
}

static void serve_link(Supervisor *supervisor, Link *link, Millis now)
{
    for (LinkEvent event = LINK_QUIET; (event = link_next_event(link));) {
        if (event == LINK_UP)
            send_heartbeat(supervisor, now);
        if (event == LINK_KEY_REFUSED && now - supervisor->last_complaint > KEY_COMPLAINT_INTERVAL) {
            program_warn("%s does not accept this key, or is not a coordinator", link->endpoint);
            supervisor->last_complaint = now;
        }
    }
    for (ToWorker *message = NULL; (message = link_receive(link, &to_worker__descriptor)); message_free(message))
        obey(supervisor, link, message, now);
}

static void serve_signals(Supervisor *supervisor, Millis now)
{
    for (int number = 0; (number = program_next_signal(supervisor->signals));) {
        if (number == SIGCHLD) {
            attempts_reap(&supervisor->attempts);
        } else if (supervisor->signalled) {
            supervisor->done = true;
        } else {
            if (supervisor->attempts.all->len)
                program_log("finishing %u tasks; a second signal ends them", supervisor->attempts.all->len);
            supervisor->signalled = supervisor->draining = true;
            send_heartbeat(supervisor, now);
        }
    }
}

/* Quick while no coordinator answers, so that a new one hears from us soon. */
static Millis next_heartbeat(const Supervisor *supervisor, Millis now)
{
    bool quiet = now - supervisor->last_heard > supervisor->lease / 2;
    return supervisor->last_heartbeat + MAX(supervisor->lease / (quiet ? 20 : 4), 1);
}

static bool open_links(Supervisor *supervisor, GError **error)
{
    g_ptr_array_set_size(supervisor->links, 0);
    for (char **endpoint = supervisor->options->endpoints; *endpoint; endpoint++) {
        Link *link = link_open(g_strstrip(*endpoint), supervisor->options->key, error);
        if (!link)
            return false;
        g_ptr_array_add(supervisor->links, link);
    }
    return true;
}

static void follow_key(Supervisor *supervisor, Millis now)
{
    if (!supervisor->options->key || now - supervisor->last_key_check < KEY_REFRESH_INTERVAL)
        return;
    supervisor->last_key_check = now;
    if (key_refresh(supervisor->options->key) == KEY_PAIRS_CHANGED) {
        program_log("the key has been replaced; connecting with the new one");
        open_links(supervisor, NULL);
    }
}

static void keep_time(Supervisor *supervisor, Millis now)
{
    Attempts *attempts = &supervisor->attempts;
    if (!attempts->paused && now - supervisor->last_heard > supervisor->lease) {
        program_warn("no coordinator answers; pausing until one does");
        attempts_set_paused(attempts, true);
    }
    attempts_sweep(attempts, now, supervisor->lease);
    follow_key(supervisor, now);
    if (attempts->all->len)
        supervisor->last_busy = now;
    Millis idle_exit = supervisor->options->idle_exit;
    supervisor->done |=
        (idle_exit && now - supervisor->last_busy >= idle_exit) || (supervisor->draining && attempts->all->len == 0);
    if (now >= next_heartbeat(supervisor, now))
        send_heartbeat(supervisor, now);
}

static void report_health(Supervisor *supervisor, Millis now)
{
    bool paused = supervisor->attempts.paused;
    const char *status = paused ? "waiting for a coordinator" : supervisor->draining ? "draining" : "taking work";
    health_report(&supervisor->health, !paused, status, now);
}

static void watch(GArray *items, void *socket, int fd, short events)
{
    g_array_append_vals(items, &(zmq_pollitem_t){socket, fd, events, 0}, 1);
}

static void turn(Supervisor *supervisor, GArray *items)
{
    GPtrArray *executors = supervisor->attempts.pool.executors;
    g_array_set_size(items, 0);
    FOR_EACH (const Executor, executor, executors) {
        const Channel *channel = &executor->channel;
        watch(items, NULL, channel->closed ? -1 : channel->fd, ZMQ_POLLIN | (channel->output->len ? ZMQ_POLLOUT : 0));
        watch(items, NULL, executor->output, ZMQ_POLLIN);
    }
    guint first_link = items->len;
    FOR_EACH (const Link, link, supervisor->links) {
        watch(items, zsock_resolve(link->socket), 0, ZMQ_POLLIN);
        watch(items, zsock_resolve(link->monitor), 0, ZMQ_POLLIN);
    }
    watch(items, NULL, supervisor->signals, ZMQ_POLLIN);
    zmq_pollitem_t *ready = (zmq_pollitem_t *)(void *)items->data;
    Millis now = clock_monotonic();
    zmq_poll(ready, (int)items->len, CLAMP(next_heartbeat(supervisor, now) - now, 0, LONGEST_POLL));

    now = clock_monotonic();
    /* Executors come first, because the rest may add to them or reorder them. */
    FOR_EACH (Executor, executor, executors) {
        const zmq_pollitem_t *own = &ready[2 * (size_t)executor_index];
        channel_flush(&executor->channel);
        if (own[0].revents || own[1].revents)
            attempts_hear(&supervisor->attempts, executor);
    }
    FOR_EACH (Link, link, supervisor->links) {
        const zmq_pollitem_t *own = &ready[first_link + 2 * (size_t)link_index];
        if (own[0].revents || own[1].revents)
            serve_link(supervisor, link, now);
    }
    if (ready[items->len - 1].revents)
        serve_signals(supervisor, now);
    keep_time(supervisor, now);
    report_health(supervisor, now);
}

static void serve(Supervisor *supervisor)
{
    g_autoptr(GArray) items = g_array_new(false, false, sizeof(zmq_pollitem_t));
    while (!supervisor->done)
        turn(supervisor, items);
    send_heartbeat(supervisor, clock_monotonic());
    FOR_EACH (const Link, link, supervisor->links)
        zsock_set_linger(link->socket, LONGEST_POLL);
}

bool supervisor_run(const WorkerOptions *options, GError **error)
{
    Bundles *bundles = bundles_new(options->scratch, error);
    if (!bundles)
        return false;
    Millis now = clock_monotonic();
    g_autoptr(GPtrArray) links = g_ptr_array_new_with_free_func((GDestroyNotify)link_free);
    Supervisor supervisor = {.options = options,
                             .links = links,
                             .signals = program_watch_signals(),
                             .session = random_id(),
                             .started = g_get_real_time(),
                             .lease = ASSUMED_LEASE,
                             .last_busy = now,
                             .last_key_check = now,
                             .last_complaint = now - KEY_COMPLAINT_INTERVAL - 1};
    supervisor.attempts = (Attempts){.worker_name = options->name,
                                     .all = g_ptr_array_new(),
                                     .taken = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free),
                                     .pool = pool_start(options->slots),
                                     .bundles = bundles,
                                     .paused = true,
                                     .send = send_to_all,
                                     .send_data = &supervisor};
    sockets_init();
    bool open = health_open(&supervisor.health, options->health_socket, error) && open_links(&supervisor, error);
    if (open)
        serve(&supervisor);
    attempts_clear(&supervisor.attempts);
    health_close(&supervisor.health);
    g_autofree char *dismissal = supervisor.dismissal;
    return open && (!dismissal || fail(error, "batch.refused", "%s", dismissal));
}
