#include "batchctl/keeper.h"

#include <fcntl.h>
#include <glob.h>
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "batchctl/append_only_file.h"
#include "common/clock.h"
#include "common/error.h"
#include "common/executor_process.h"
#include "common/keys.h"
#include "common/limits.h"
#include "common/program.h"

#define KEYS_FOLDER "local-keys"
#define KEY_FILE KEYS_FOLDER "/coordinator.key"
#define SCRATCH_FOLDER "local-scratch"
#define REDIS_SOCKET "redis.sock"
#define LONGEST_LOG MEBIBYTE

enum { LOCK_DESCRIPTOR = 3, MOST_RESTARTS = 5, RESTART_WINDOW = 10000, LAST_WORDS_KEPT = 400 };
enum { REDIS, COORDINATOR, WORKER, DAEMON_COUNT };

typedef struct {
    const char *name;
    const char *const *argv;
    pid_t pid;
    int output;
    GString *last_words;
    unsigned restarts;
    Millis restarts_since;
} Daemon;

typedef struct {
    Daemon daemons[DAEMON_COUNT];
    int signals;
    int log;
} Keeper;

/* clang-format off */
static const char *redis_argv[] = {
    "redis-server",
    "--port", "0",
    "--unixsocket", REDIS_SOCKET,
    "--unixsocketperm", "600",
    "--appendonly", "yes",
    "--appendfsync", "always",
    "--save", "",
    "--auto-aof-rewrite-min-size", "1mb", /* every start replays what has not been rewritten */
    "--rdbcompression", "no",
    "--databases", "1",
    "--maxclients", "32",
    "--loglevel", "warning",
    NULL,
};
/* clang-format on */

static int open_log(void)
{
    return open(KEEPER_LOG, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOFOLLOW, 0600);
}

/* A log that can't be written is no reason to stop. */
static void write_log(Keeper *keeper, const char *text, size_t size)
{
    if (write(keeper->log, text, size) < 0 || lseek(keeper->log, 0, SEEK_CUR) < (off_t)LONGEST_LOG)
        return;
    (void)rename(KEEPER_LOG, KEEPER_LOG ".old");
    close(keeper->log);
    keeper->log = open_log();
}

/* Output passes through us, which bounds the log, and lets us quote a daemon even when the disk is full. */
static void relay_output(Keeper *keeper, Daemon *daemon)
{
    char text[4096];
    ssize_t size = 0;
    while ((size = read(daemon->output, text, sizeof text)) > 0) {
        write_log(keeper, text, (size_t)size);
        GString *words = g_string_append_len(daemon->last_words, text, size);
        for (const char *end = NULL; words->len > LAST_WORDS_KEPT && (end = memchr(words->str, '\n', words->len - 1));)
            g_string_erase(words, 0, end + 1 - words->str);
        g_string_truncate(words, sizeof text / 2);
    }
    if (size == 0) {
        close(daemon->output);
        daemon->output = -1;
    }
}

/* Each daemon shares the lock, so that it stays held until the last is gone, even if we are killed. */
static bool start_daemon(Daemon *daemon, GError **error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0 || fcntl(ends[0], F_SETFL, O_NONBLOCK) != 0)
        return fail_errno(error, "cannot start %s", daemon->name);
    if (daemon->output >= 0)
        close(daemon->output);
    daemon->output = ends[0];
    g_string_truncate(daemon->last_words, 0);
    Spawn spawn = {
        .argv = daemon->argv, .output = ends[1], .passed = LOCK_DESCRIPTOR, .own_session = true, .dies_with_us = true};
    bool started = spawn_start(&spawn, &daemon->pid, error);
    close(ends[1]);
    return started;
}

/* Redis never comes back for the file of a rewrite that was cut off. */
static void remove_unfinished_rewrites(void)
{
    glob_t found = {0};
    glob("temp-rewriteaof-*.aof", GLOB_NOSORT, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        unlink(found.gl_pathv[i]);
    globfree(&found);
}

static bool start_redis(Daemon *redis, GError **error)
{
    g_autofree char *program = g_find_program_in_path(redis->argv[0]);
    if (!program)
        return fail(error, "batch.config",
                    "there is no redis-server on the PATH\nhint: Install it with: sudo apt-get install redis-server");
    remove_unfinished_rewrites();
    return append_only_file_mend(error) && start_daemon(redis, error);
}

/* Peers on a Unix socket need no key. The coordinator's own encrypts the secrets in Redis. */
static bool ensure_key(GError **error)
{
    return g_file_test(KEY_FILE, G_FILE_TEST_EXISTS) || keys_generate(KEYS_FOLDER, false, error);
}

/* None waits for another: each keeps trying until its peer is there. Redis takes longest, so it goes first. */
static bool start_all(Keeper *keeper, GError **error)
{
    if (!start_redis(&keeper->daemons[REDIS], error))
        return false;
    folder_remove(SCRATCH_FOLDER);
    return ensure_key(error) && start_daemon(&keeper->daemons[WORKER], error) &&
           start_daemon(&keeper->daemons[COORDINATOR], error);
}

/* Nothing is lost: Redis has synced all that it acknowledged, and no coordinator is left to hear from the worker. */
static void kill_all(Keeper *keeper)
{
    for (size_t i = 0; i < DAEMON_COUNT; i++)
        if (keeper->daemons[i].pid)
            kill(-keeper->daemons[i].pid, SIGKILL);
    for (size_t i = 0; i < DAEMON_COUNT; i++)
        if (keeper->daemons[i].pid)
            waitpid(keeper->daemons[i].pid, NULL, 0);
}

static bool spend_restart(Daemon *daemon)
{
    if (clock_monotonic() - daemon->restarts_since > RESTART_WINDOW) {
        daemon->restarts = 0;
        daemon->restarts_since = clock_monotonic();
    }
    return ++daemon->restarts <= MOST_RESTARTS;
}

/* False if this ends local mode. The error is then batch.transient if a new start may help. */
static bool handle_end(Keeper *keeper, Daemon *daemon, int status, GError **error)
{
    daemon->pid = 0;
    relay_output(keeper, daemon);
    g_autofree char *how = program_describe_end(status);
    g_autofree char *line = g_strdup_printf("%s %s\n", daemon->name, how);
    write_log(keeper, line, strlen(line));
    bool coordinator = daemon == &keeper->daemons[COORDINATOR];
    if (!coordinator && spend_restart(daemon))
        return daemon == &keeper->daemons[REDIS] ? start_redis(daemon, error) : start_daemon(daemon, error);
    bool gave_up = WIFEXITED(status) && (WEXITSTATUS(status) != EXIT_SUCCESS || !coordinator);
    return fail(error, gave_up ? "batch.io" : "batch.transient", "%s%s", line, daemon->last_words->str);
}

static bool handle_signals(Keeper *keeper, GError **error)
{
    for (int number = 0; (number = program_next_signal(keeper->signals));)
        if (number != SIGCHLD)
            kill(keeper->daemons[COORDINATOR].pid, SIGTERM);
    for (Daemon *daemon = keeper->daemons; daemon < keeper->daemons + DAEMON_COUNT; daemon++) {
        int status = 0;
        if (waitpid(daemon->pid, &status, WNOHANG) > 0 && !handle_end(keeper, daemon, status, error))
            return false;
    }
    return true;
}

static void supervise(Keeper *keeper, GError **error)
{
    do {
        struct pollfd watched[DAEMON_COUNT + 1] = {[DAEMON_COUNT] = {.fd = keeper->signals, .events = POLLIN}};
        for (size_t i = 0; i < DAEMON_COUNT; i++)
            watched[i] = (struct pollfd){.fd = keeper->daemons[i].output, .events = POLLIN};
        poll(watched, G_N_ELEMENTS(watched), -1);
        for (size_t i = 0; i < DAEMON_COUNT; i++)
            if (watched[i].revents)
                relay_output(keeper, &keeper->daemons[i]);
    } while (handle_signals(keeper, error));
}

/* Sockets are named relative to the state folder, whose own path may be too long for them. */
static void keep(const char *state, const char *slots, GError **error)
{
    const char *endpoint = "ipc://" KEEPER_SOCKET, *redis = "unix:" REDIS_SOCKET, *key = KEY_FILE;
    g_autofree char *coordinator = program_sibling("batch-coordinator");
    g_autofree char *worker = program_sibling("batch-worker");
    g_autofree char *scratch = g_build_filename(state, SCRATCH_FOLDER, NULL);
    const char *coordinator_argv[] = {coordinator, "--listen", endpoint,      "--redis", redis, "--key",
                                      key,         "--local",  "--idle-exit", "5s",      NULL};
    const char *worker_argv[] = {worker,    "--coordinator", endpoint,    "--name", "local", "--resident",
                                 "--slots", slots,           "--scratch", scratch,  NULL};
    g_autofree char *packaged_redis = program_sibling("../lib/batchyard/redis-server");
    if (g_file_test(packaged_redis, G_FILE_TEST_IS_EXECUTABLE))
        redis_argv[0] = packaged_redis;
    Keeper keeper = {.daemons = {[REDIS] = {.name = "redis-server", .argv = redis_argv},
                                 [COORDINATOR] = {.name = "batch-coordinator", .argv = coordinator_argv},
                                 [WORKER] = {.name = "batch-worker", .argv = worker_argv}},
                     .signals = program_watch_signals(),
                     .log = open_log()};
    for (size_t i = 0; i < DAEMON_COUNT; i++) {
        keeper.daemons[i].output = -1;
        keeper.daemons[i].last_words = g_string_new(NULL);
    }
    if (start_all(&keeper, error))
        supervise(&keeper, error);
    kill_all(&keeper);
    for (size_t i = 0; i < DAEMON_COUNT; i++)
        g_string_free(keeper.daemons[i].last_words, true);
}

int keeper_main(const char *const *argv)
{
    const char *state = argv[2], *slots = argv[3];
    program_init("batchctl");
    umask(0077);
    g_autoptr(GError) reason = NULL;
    if (chdir(state) == 0)
        keep(state, slots, &reason);
    else
        fail_errno(&reason, "cannot enter the folder");
    (void)fputs(reason->message, stderr);
    return g_str_equal(error_class(reason), "batch.transient") ? EXIT_SUCCESS : EXIT_FAILURE;
}
