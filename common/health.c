#include "common/health.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "common/error.h"
#include "common/message.h"
#include "common/program.h"

enum { LOOK_INTERVAL = 100, PROBE_SECONDS = 5, MOST_WAITING_PROBES = 16, LONGEST_ANSWER = 1024 };

/* An answer is one of these, and then the status. */
enum { ANSWER_READY = '+', ANSWER_UNREADY = '-' };

static bool make_address(struct sockaddr_un *address, const char *path, GError **error)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    return g_strlcpy(address->sun_path, path, sizeof address->sun_path) < sizeof address->sun_path ||
           fail(error, "batch.config", "--health-socket \"%s\" is longer than the %zu bytes of a socket's path", path,
                sizeof address->sun_path - 1);
}

/* Returns -1, with errno set, if nothing listens there. */
static int connect_to(const struct sockaddr_un *address)
{
    const struct timeval patience = {.tv_sec = PROBE_SECONDS};
    int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    if (connect(connection, (const struct sockaddr *)address, sizeof *address) == 0)
        return connection;
    close(connection);
    return -1;
}

/* A daemon that was killed leaves its socket behind. Any other file stays, and fails the bind. */
static void remove_if_stale(const struct sockaddr_un *address)
{
    struct stat file;
    if (lstat(address->sun_path, &file) != 0 || !S_ISSOCK(file.st_mode))
        return;
    int connection = connect_to(address);
    if (connection >= 0)
        close(connection);
    else if (errno == ECONNREFUSED)
        unlink(address->sun_path);
}

static bool listen_at(Health *health, const char *path, GError **error)
{
    struct sockaddr_un address;
    if (!make_address(&address, path, error))
        return false;
    remove_if_stale(&address);
    health->listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fchmod(health->listener, 0600) != 0 ||
        bind(health->listener, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(health->listener, MOST_WAITING_PROBES) != 0)
        return fail(error, "batch.config", "cannot listen on --health-socket \"%s\": %s", path, g_strerror(errno));
    health->path = path;
    return true;
}

bool health_open(Health *health, const char *socket_path, GError **error)
{
    uint64_t watchdog_microseconds = 0;
    sd_watchdog_enabled(false, &watchdog_microseconds);
    *health = (Health){.listener = -1, .watchdog_interval = (Millis)(watchdog_microseconds / 1000 / 4)};
    return !socket_path || listen_at(health, socket_path, error);
}

void health_close(Health *health)
{
    if (health->announced)
        sd_notify(false, "STOPPING=1");
    if (health->path)
        unlink(health->path);
    if (health->listener >= 0)
        close(health->listener);
    g_free(health->status);
}

static void notify_systemd(Health *health, const char *status, Millis now)
{
    if (g_strcmp0(health->status, status) != 0) {
        set_string(&health->status, status);
        sd_notifyf(false, "STATUS=%.*s", (int)strcspn(status, "\n"), status);
    }
    if (!health->announced)
        sd_notify(false, "READY=1");
    health->announced = true;
    if (health->watchdog_interval && now >= health->next_watchdog) {
        health->next_watchdog = now + health->watchdog_interval;
        sd_notify(false, "WATCHDOG=1");
    }
}

static void answer_probes(const Health *health, bool ready, const char *status)
{
    for (int i = 0, probe = 0; i < MOST_WAITING_PROBES; i++, close(probe)) {
        if ((probe = accept4(health->listener, NULL, NULL, SOCK_CLOEXEC)) < 0)
            return;
        g_autofree char *answer = g_strdup_printf("%c%s", ready ? ANSWER_READY : ANSWER_UNREADY, status);
        send(probe, answer, strlen(answer), MSG_DONTWAIT);
    }
}

void health_report(Health *health, bool ready, const char *status, Millis now)
{
    /* A busy loop turns far more often than anyone asks. */
    if (now < health->next_look)
        return;
    health->next_look = now + LOOK_INTERVAL;
    notify_systemd(health, status, now);
    if (health->path)
        answer_probes(health, ready, status);
}

void health_probe(const char *socket_path, const char *question)
{
    bool must_be_ready = g_str_equal(question, "ready");
    if (!must_be_ready && !g_str_equal(question, "live"))
        program_exit(EXIT_USAGE, "--probe must be live or ready, not \"%s\"", question);
    if (!socket_path)
        program_exit(EXIT_USAGE, "--probe needs the --health-socket that the daemon was started with");
    struct sockaddr_un address;
    GError *error = NULL;
    if (!make_address(&address, socket_path, &error))
        program_exit(EXIT_USAGE, "%s", error->message);
    int connection = connect_to(&address);
    if (connection < 0)
        program_exit(EXIT_FAILURE, "nothing listens on \"%s\": %s", socket_path, g_strerror(errno));
    char answer[LONGEST_ANSWER + 1] = "";
    if (recv(connection, answer, LONGEST_ANSWER, 0) <= 0)
        program_exit(EXIT_FAILURE, "the daemon at \"%s\" does not answer", socket_path);
    g_print("%s\n", answer + 1);
    exit(must_be_ready && answer[0] != ANSWER_READY ? EXIT_FAILURE : EXIT_SUCCESS);
}
