#include "coordinator/repository.h"

#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "common/collections.h"
#include "common/error.h"
#include "common/fault_point.h"
#include "common/limits.h"
#include "common/program.h"
#include "coordinator/journal.h"
#include "coordinator/parcels.h"

/* KEYS are the leader and the lease; ARGV the token, our name, the lease's length, and whether we may succeed a
 * namesake at once. The leader's key has no expiry, so one whose lease ran out unnoticed can simply go on. */
static const char lead_script[] =
    "local holder = redis.call('GET', KEYS[2]) "
    "if holder and redis.call('GET', KEYS[1]) ~= ARGV[1] and not (holder == ARGV[2] and ARGV[4] == '1') then "
    "  return 0 "
    "end "
    "redis.call('SET', KEYS[1], ARGV[1]) "
    "redis.call('SET', KEYS[2], ARGV[2], 'PX', ARGV[3]) "
    "return 1";

/* Every write goes through this check, so a coordinator that has been replaced changes nothing. */
static const char save_script[] = "if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 0 end "
                                  "redis.call('SET', KEYS[2], ARGV[2], 'PX', ARGV[3]) "
                                  "for parcel = 5, #ARGV do "
                                  "  for _, words in ipairs(cmsgpack.unpack(ARGV[parcel])) do "
                                  "    if words[1] ~= '" DELETE_UNLESS_EXISTS "' then redis.call(unpack(words)) "
                                  "    elseif redis.call('EXISTS', words[3]) == 0 then redis.call('DEL', words[2]) end "
                                  "  end "
                                  "end "
                                  "return 1";

static const char resign_script[] = "if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[2]) end "
                                    "return 0";

#define JOURNAL_ROOM (32 * MEBIBYTE)
enum { LONGEST_WAIT_FOR_REPLICA = 100 };

struct Repository {
    Redis *redis;
    char *name;
    uint64_t token;
    Millis lease;
    bool has_asked; /* only a coordinator that has just started can be the successor of its namesake */
    bool stood_by;  /* another led when we last could tell */
    Millis bid_from;
    Millis vouched_until; /* by the Sentinels, for a primary with no replica in step */
    Journal journal;
    const uint8_t *storage_key;
    GAsyncQueue *errands, *done;
    int doorbell;
    GThread *thread;
};

Errand *errand_new(ErrandKind kind)
{
    Errand *errand = g_new(Errand, 1);
    *errand = (Errand){.kind = kind, .commands = words_new(), .sent_at = clock_monotonic()};
    return errand;
}

void errand_free(Errand *errand)
{
    g_clear_pointer(&errand->commands, g_ptr_array_unref);
    g_clear_pointer(&errand->effects.letters, g_ptr_array_unref);
    g_clear_pointer(&errand->effects.queries, g_ptr_array_unref);
    g_clear_error(&errand->error);
    message_free(errand->stored);
    g_free(errand);
}

static bool run_script(Repository *repository, const char *script, const Words *commands)
{
    g_autoptr(GPtrArray) words = words_new();
    const char *fixed[] = {"EVAL", script, "2", KEY("leader"), KEY("lease")};
    for (size_t i = 0; i < G_N_ELEMENTS(fixed); i++)
        words_add_bytes(words, g_bytes_new_static(fixed[i], strlen(fixed[i])));
    words_add(words, "%" G_GUINT64_FORMAT, repository->token);
    words_add(words, "%s", repository->name);
    words_add(words, "%" G_GINT64_FORMAT, repository->lease);
    words_add(words, "%d", !repository->has_asked);
    parcels_add(words, commands);
    redis_send_words(repository->redis, words);
    g_autoptr(redisReply) reply = redis_receive(repository->redis);
    return reply->type == REDIS_REPLY_INTEGER && reply->integer == 1;
}

static bool write_back(Repository *repository)
{
    uint64_t mark = store_find_mark(repository->redis);
    if (!redis_is_well(repository->redis))
        return false;
    g_autoptr(GPtrArray) lacking = journal_since(&repository->journal, mark);
    if (lacking->len)
        program_log("writing back %u groups of changes that Redis lacks", lacking->len);
    FOR_EACH (const Words, commands, lacking)
        if (!run_script(repository, save_script, commands))
            return false;
    return true;
}

static bool wait_for_replica(Repository *repository)
{
    redis_send(repository->redis, "WAIT 1 %d", (int)CLAMP(repository->lease / 10, 1, LONGEST_WAIT_FOR_REPLICA));
    g_autoptr(redisReply) replicas = redis_receive(repository->redis);
    return replicas->type == REDIS_REPLY_INTEGER && replicas->integer >= 1;
}

/* Whether what was just written may be acted on. With no replica to confirm it, this may be the small side of a split
 * network, while another coordinator leads on the other. A replica that is known to be away is not waited for each
 * time. */
static bool write_stands(Repository *repository, Errand *errand)
{
    bool vouched = clock_monotonic() < repository->vouched_until;
    if (!redis_is_replicated(repository->redis) || (vouched && !errand->effects.needs_replica))
        return true;
    errand->replicated = wait_for_replica(repository);
    if (errand->replicated)
        repository->vouched_until = 0;
    if (errand->replicated || vouched)
        return true;
    if (!redis_is_still_primary(repository->redis))
        return false;
    repository->vouched_until = clock_monotonic() + repository->lease / 4;
    return true;
}

static void lead(Repository *repository, Errand *errand)
{
    Redis *redis = repository->redis;
    if (!redis_connect(redis, &errand->error)) {
        /* The one that led may have changes to write back, so it gets the first chance when Redis returns. */
        if (repository->stood_by)
            repository->bid_from = clock_monotonic() + repository->lease;
        return;
    }
    if (clock_monotonic() < repository->bid_from)
        return;
    repository->vouched_until = 0;
    errand->leading = run_script(repository, lead_script, errand->commands) && write_stands(repository, errand) &&
                      write_back(repository);
    if (redis_is_well(redis)) {
        repository->has_asked = true;
        repository->stood_by = !errand->leading;
    } else if (repository->stood_by) {
        repository->bid_from = clock_monotonic() + repository->lease;
    }
    if (errand->leading)
        errand->stored = store_find_running(&(Store){redis, repository->storage_key});
}

/* A damaged record fails the request that met it, and no other. */
static void answer(Repository *repository, Query *query)
{
    Redis *redis = repository->redis;
    query->findings = store_find(&(Store){redis, repository->storage_key}, query);
    GError *error = NULL;
    if (redis_take_error(redis, &error))
        return;
    if (g_str_equal(error_class(error), "batch.damaged") && redis_connect(redis, NULL)) {
        query->findings->damage = g_strdup(error->message);
        g_error_free(error);
    } else {
        redis_fail(redis, error);
    }
}

static void save(Repository *repository, Errand *errand)
{
    /* Reading needs no lease, and what waits on it alone should not wait for a sync. */
    bool only_reads =
        !errand->commands->len && errand->effects.queries->len && !errand->renews && !errand->effects.needs_replica;
    if (errand->commands->len && repository->journal.room)
        journal_add(&repository->journal, errand->commands);
    if (errand->commands->len)
        FAULT_POINT("save.before");
    errand->leading = only_reads || run_script(repository, save_script, errand->commands);
    if (errand->commands->len)
        FAULT_POINT("save.after");
    errand->leading = errand->leading && (only_reads || write_stands(repository, errand));
    FOR_EACH (Query, query, errand->effects.queries)
        if (errand->leading)
            answer(repository, query);
}

static void *serve(void *data)
{
    Repository *repository = data;
    for (;;) {
        Errand *errand = g_async_queue_pop(repository->errands);
        if (errand->kind == ERRAND_RESIGN) {
            run_script(repository, resign_script, errand->commands);
            errand_free(errand);
            return NULL;
        }
        if (errand->kind == ERRAND_LEAD)
            lead(repository, errand);
        else
            save(repository, errand);
        if (!errand->error)
            redis_take_error(repository->redis, &errand->error);
        g_async_queue_push(repository->done, errand);
        eventfd_write(repository->doorbell, 1);
    }
}

Repository *repository_start(Redis *redis, const char *name, const CoreOptions *options)
{
    Repository *repository = g_new(Repository, 1);
    *repository = (Repository){.redis = redis,
                               .name = g_strdup(name),
                               .token = random_id(),
                               .lease = options->lease,
                               .storage_key = options->storage_key,
                               /* Local mode has no replica to fail over to. */
                               .journal = {.room = options->local ? 0 : JOURNAL_ROOM},
                               .errands = g_async_queue_new(),
                               .done = g_async_queue_new_full((GDestroyNotify)errand_free),
                               .doorbell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
    repository->thread = g_thread_new("repository", serve, repository);
    return repository;
}

void repository_stop(Repository *repository)
{
    repository_send(repository, errand_new(ERRAND_RESIGN));
    g_thread_join(repository->thread);
    g_async_queue_unref(repository->errands);
    g_async_queue_unref(repository->done);
    close(repository->doorbell);
    redis_free(repository->redis);
    journal_clear(&repository->journal);
    g_free(repository->name);
    g_free(repository);
}

void repository_send(Repository *repository, Errand *errand)
{
    g_async_queue_push(repository->errands, errand);
}

int repository_descriptor(const Repository *repository)
{
    return repository->doorbell;
}

Errand *repository_receive(Repository *repository)
{
    eventfd_read(repository->doorbell, &(eventfd_t){0});
    return g_async_queue_try_pop(repository->done);
}
