#include "batchctl/local.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "batchctl/keeper.h"
#include "batchctl/outcome.h"
#include "common/clock.h"
#include "common/limits.h"
#include "common/spawn.h"

#define LOCK_FILE "local.lock"
#define DEPLOYMENTS_FOLDER "local-deployed"

enum { MOST_STARTS_UNANSWERED = 10, LONGEST_SHUTDOWN = 60000 };

/* What the lock file says of those who hold it. */
typedef struct {
    uint64_t id;
    uint64_t slots;
} Tenancy;

struct Local {
    char *path;
    int folder;
    unsigned slots;
    bool may_start;
    pid_t keeper;   /* the one that we started, or 0 */
    int last_words; /* its pipe */
    unsigned starts_unanswered;
    uint64_t connected_to; /* a tenancy */
};

static bool open_private_folder(Local *local, GError **error)
{
    if (local->may_start && g_mkdir_with_parents(local->path, 0700) != 0)
        return fail_errno(error, "cannot create the state folder \"%s\"", local->path);
    local->folder = open(local->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (local->folder < 0 && errno == ENOENT)
        return fail(error, ERROR_NOT_RUNNING, "there is no state folder \"%s\"", local->path);
    struct stat status;
    if (local->folder < 0 || fstat(local->folder, &status) != 0)
        return fail_errno(error, "cannot open the state folder \"%s\"", local->path);
    if (status.st_uid != geteuid())
        return fail(error, "batch.io", "the state folder \"%s\" belongs to another user", local->path);
    /* Whoever reaches the sockets in it can run code as this user. */
    if (local->may_start && (status.st_mode & 0777) != 0700 && fchmod(local->folder, 0700) != 0)
        return fail_errno(error, "cannot make the state folder \"%s\" private", local->path);
    return true;
}

static char *state_path(const char *state)
{
    if (!state)
        return g_build_filename(g_get_user_state_dir(), "batchyard", NULL);
    g_autofree char *here = g_path_is_absolute(state) ? g_strdup("/") : g_get_current_dir();
    return g_build_filename(here, state, NULL);
}

bool local_has_state(const char *state)
{
    g_autofree char *path = state_path(state);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

Local *local_open(const char *state, unsigned slots, bool may_start, GError **error)
{
    Local *local = g_new(Local, 1);
    *local = (Local){.path = state_path(state), .folder = -1, .last_words = -1, .slots = slots, .may_start = may_start};
    g_autoptr(GError) cause = NULL;
    if (open_private_folder(local, &cause))
        return local;
    local_free(local);
    fail(error, error_is(cause, ERROR_NOT_RUNNING) ? ERROR_NOT_RUNNING : ERROR_UNREACHABLE,
         "%s\nhint: Name another with --state DIR.", cause->message);
    return NULL;
}

void local_free(Local *local)
{
    if (local->folder >= 0)
        close(local->folder);
    if (local->last_words >= 0)
        close(local->last_words);
    g_free(local->path);
    g_free(local);
}

/* By way of our descriptor, since a socket's path holds only 107 bytes. */
char *local_endpoint(const Local *local)
{
    return g_strdup_printf("ipc:///proc/self/fd/%d/" KEEPER_SOCKET, local->folder);
}

char *local_log_path(const Local *local)
{
    return g_build_filename(local->path, KEEPER_LOG, NULL);
}

void local_note_deployment(const Local *local, const char *name)
{
    g_autofree char *path = g_build_filename(local->path, DEPLOYMENTS_FOLDER, name, NULL);
    (void)g_mkdir_with_parents(path, 0700);
}

char **local_deployments(const Local *local)
{
    g_autofree char *path = g_build_filename(local->path, DEPLOYMENTS_FOLDER, NULL);
    g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (const char *name = NULL; listing && (name = g_dir_read_name(listing));)
        g_strv_builder_add(names, name);
    return g_strv_builder_end(names);
}

static Tenancy read_tenancy(const Local *local)
{
    Tenancy tenancy = {0};
    int file = openat(local->folder, LOCK_FILE, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return tenancy;
    if (read(file, &tenancy, sizeof tenancy) != sizeof tenancy)
        tenancy = (Tenancy){0};
    close(file);
    return tenancy;
}

/* Sets `lock` to a descriptor that holds the lock, or to -1 if somebody else does. */
static bool try_lock(const Local *local, int *lock, GError **error)
{
    *lock = openat(local->folder, LOCK_FILE, O_RDWR | O_CLOEXEC | O_NOFOLLOW | (local->may_start ? O_CREAT : 0), 0600);
    if (*lock >= 0 && flock(*lock, LOCK_EX | LOCK_NB) == 0)
        return true;
    int cause = errno;
    if (*lock >= 0)
        close(*lock);
    *lock = -1;
    return cause == EWOULDBLOCK || fail(error, cause == ENOENT ? ERROR_NOT_RUNNING : ERROR_UNREACHABLE,
                                        "cannot lock the state folder \"%s\": %s", local->path, g_strerror(cause));
}

/* Only what the programs need to start. The keeper outlives this command, and serves others. */
static char **keeper_environment(void)
{
    static const char *const names[] = {"PATH", "LD_LIBRARY_PATH", "ASAN_OPTIONS", "UBSAN_OPTIONS"};
    char **environment = g_new0(char *, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_getenv(names[i]))
            environment = g_environ_setenv(environment, names[i], g_getenv(names[i]), true);
#ifdef FAULT_POINTS
    if (g_getenv("FAULTS_FOLDER"))
        environment = g_environ_setenv(environment, "FAULTS_FOLDER", g_getenv("FAULTS_FOLDER"), true);
#endif
    return environment;
}

static bool start_keeper(Local *local, int lock, GError **error)
{
    Tenancy tenancy = {random_id(), local->slots ? local->slots : g_get_num_processors()};
    int ends[2];
    if (write(lock, &tenancy, sizeof tenancy) != sizeof tenancy || pipe2(ends, O_CLOEXEC) != 0)
        return fail(error, ERROR_UNREACHABLE, "local mode cannot run in \"%s\": %s", local->path, g_strerror(errno));
    g_autofree char *program = program_sibling("batchctl");
    g_autofree char *slots = g_strdup_printf("%" PRIu64, tenancy.slots);
    g_auto(GStrv) environment = keeper_environment();
    Spawn spawn = {.argv = (const char *[]){program, KEEPER_ARGUMENT, local->path, slots, NULL},
                   .environment = environment,
                   .output = ends[1],
                   .passed = lock,
                   .own_session = true,
                   .entry = keeper_main};
    g_autoptr(GError) cause = NULL;
    bool started = spawn_start(&spawn, &local->keeper, &cause);
    close(ends[1]);
    local->last_words = ends[0];
    local->starts_unanswered++;
    return started || fail(error, ERROR_UNREACHABLE, "local mode cannot start: %s", cause->message);
}

/* Redis then speaks only of a short write. */
static bool disk_is_full(const Local *local)
{
    struct statvfs disk;
    return fstatvfs(local->folder, &disk) == 0 && disk.f_blocks && disk.f_bavail * disk.f_frsize < MEBIBYTE;
}

/* Reaps our keeper, which has closed its pipe or is about to. Fails unless another is worth starting. */
static bool bury_keeper(Local *local, GError **error)
{
    int status = 0;
    waitpid(local->keeper, &status, 0);
    local->keeper = 0;
    char words[PIPE_BUF] = "";
    bool explained = read(local->last_words, words, sizeof words - 1) > 0;
    close(local->last_words);
    local->last_words = -1;
    bool hopeless = WIFEXITED(status) && WEXITSTATUS(status) != EXIT_SUCCESS;
    if (!hopeless && local->starts_unanswered < MOST_STARTS_UNANSWERED)
        return true;
    return fail(error, ERROR_UNREACHABLE, "local mode cannot run in \"%s\": %s%s", local->path,
                explained ? g_strchomp(words) : "it keeps ending before it answers",
                disk_is_full(local) ? "\nhint: The disk that holds that folder is full." : "");
}

bool local_ensure_running(Local *local, GError **error)
{
    if (local->keeper) {
        if (poll(&(struct pollfd){.fd = local->last_words, .events = POLLIN}, 1, 0) <= 0)
            return true;
        if (!bury_keeper(local, error))
            return false;
    }
    int lock = -1;
    if (!try_lock(local, &lock, error))
        return false;
    if (lock < 0)
        return true;
    bool started = local->may_start ? start_keeper(local, lock, error)
                                    : fail(error, ERROR_NOT_RUNNING, "local mode is not running");
    close(lock);
    return started;
}

void local_note_connection(Local *local)
{
    local->connected_to = read_tenancy(local).id;
}

void local_note_answer(Local *local)
{
    local->starts_unanswered = 0;
}

unsigned local_running_slots(const Local *local)
{
    return (unsigned)read_tenancy(local).slots;
}

bool local_await_end(Local *local, GError **error)
{
    /* Another command may take the lock the moment that it is free, and then we never see it so. */
    for (Millis start = clock_monotonic(); read_tenancy(local).id == local->connected_to;) {
        int lock = -1;
        if (!try_lock(local, &lock, error))
            return false;
        if (lock >= 0) {
            close(lock);
            break;
        }
        Millis waited = clock_monotonic() - start;
        if (waited > LONGEST_SHUTDOWN)
            return fail(error, ERROR_REFUSED, "local mode is still ending its jobs");
        g_usleep(waited < 1000 ? 500 : 20000);
    }
    return true;
}
