#include "worker/artifacts/sql/courier.h"

#include <string.h>

#include "common/fault_point.h"
#include "common/value.h"

/* The memory that waiting chunks may take before the next has to wait too. With less, PostgreSQL spends a quarter of
 * its time on starting each COPY. */
enum { FULL_LOAD = 4 * 1024 * 1024 };

typedef struct {
    size_t end; /* of its items */
    BatchCommit commit;
} Chunk;

typedef struct {
    GArray *items, *chunks;
    size_t size;
    Arena arena;
} Load;

struct SqlCourier {
    SqlSink *sink;
    GThread *thread; /* from the first post on */
    GMutex lock;
    GCond changed;
    Load *waiting, *carried;
    bool busy, failed, ending;
    size_t passed; /* after a failure: the chunks of `carried` that were committed or given back */
    GError *error;
};

/* An executor runs one partition at a time. The loads stay for the next, since fresh memory costs page faults. */
static Load loads[2];

/* Loads */

static void load_empty(Load *load)
{
    g_array_set_size(load->items, 0);
    g_array_set_size(load->chunks, 0);
    arena_reset(&load->arena);
    load->size = 0;
}

static const char *keep_bytes(Load *load, const char *data, size_t size)
{
    load->size += size;
    return size ? memcpy(arena_alloc(&load->arena, size), data, size) : "";
}

/* As value_copy(), but in place, and weighing it. Text that lies in `raw` moves with that, to `kept_raw`. */
static void keep_members(Load *load, BatchValue *container, BatchBytes raw, const char *kept_raw)
{
    BatchValue *values =
        (BatchValue *)keep_bytes(load, (const char *)container->as.many.values, container->length * sizeof *values);
    container->as.many.values = values;
    container->spare = 0;
    for (BatchValue *value = values, *end = values + container->length; value < end; value++) {
        if (value->type == BATCH_TEXT || value->type == BATCH_BYTES) {
            size_t offset = (uintptr_t)value->as.text - (uintptr_t)raw.data;
            bool is_in_raw = offset < raw.size && value->length <= raw.size - offset;
            value->as.text = is_in_raw ? kept_raw + offset : keep_bytes(load, value->as.text, value->length);
        } else if (value_is_container(value)) {
            keep_members(load, value, raw, kept_raw);
        }
    }
}

static void load_add(Load *load, const BatchItem *items, size_t count, const BatchCommit *commit)
{
    g_array_append_vals(load->items, items, (guint)count);
    BatchItem *kept = &g_array_index(load->items, BatchItem, load->items->len - count);
    for (size_t i = 0; i < count; i++) {
        if (items[i].raw.data)
            kept[i].raw.data = keep_bytes(load, items[i].raw.data, items[i].raw.size);
        keep_members(load, &kept[i].value, items[i].raw, kept[i].raw.data);
        if (items[i].file)
            kept[i].file = i > 0 && items[i].file == items[i - 1].file
                               ? kept[i - 1].file
                               : keep_bytes(load, items[i].file, strlen(items[i].file) + 1);
    }
    Chunk chunk = {load->items->len, *commit};
    chunk.commit.checkpoint.data = keep_bytes(load, commit->checkpoint.data, commit->checkpoint.size);
    g_array_append_val(load->chunks, chunk);
    load->size += count * sizeof *items;
}

/* The thread */

/* Such an error may come of a commit that has taken effect, and then its rows would seem to be duplicates. A deadlock
 * is not one, since it may come of the shared transaction alone. */
static bool is_final(const GError *error)
{
    return sql_error_is(error, "batch.io") || sql_error_is(error, SQL_CONNECTION_LOST) ||
           sql_error_is(error, SQL_FENCED_OUT) || sql_error_is(error, SQL_LOCKED);
}

static size_t start_of(const Load *load, size_t chunk)
{
    return chunk ? g_array_index(load->chunks, Chunk, chunk - 1).end : 0;
}

static bool deliver_together(SqlCourier *courier, const Load *load, size_t first, size_t count)
{
    const Chunk *last = &g_array_index(load->chunks, Chunk, first + count - 1);
    size_t start = start_of(load, first);
    g_autoptr(GError) error = NULL;
    if (sql_sink_deliver(courier->sink, &g_array_index(load->items, BatchItem, start), last->end - start, &last->commit,
                         &error))
        return true;
    if (is_final(error))
        courier->error = g_steal_pointer(&error);
    return false;
}

/* Returns how many chunks are committed. After a failure they go singly, as if none had ever waited. */
static size_t deliver(SqlCourier *courier, const Load *load)
{
    size_t count = load->chunks->len, done = 0;
    if (deliver_together(courier, load, 0, count))
        return count;
    while (!courier->error && done + 1 < count && deliver_together(courier, load, done, 1))
        done++;
    return done;
}

static void *carry(void *self)
{
    SqlCourier *courier = self;
    g_mutex_lock(&courier->lock);
    while (!courier->ending) {
        if (!courier->busy) {
            g_cond_wait(&courier->changed, &courier->lock);
            continue;
        }
        Load *load = courier->waiting;
        courier->waiting = courier->carried;
        courier->carried = load;
        g_cond_signal(&courier->changed);
        g_mutex_unlock(&courier->lock);

        FAULT_POINT("courier.before");
        size_t delivered = deliver(courier, load);
        FAULT_POINT("courier.after");

        g_mutex_lock(&courier->lock);
        courier->passed = delivered;
        courier->failed = delivered < load->chunks->len;
        if (!courier->failed)
            load_empty(load);
        courier->busy = !courier->failed && courier->waiting->items->len > 0;
        if (!courier->busy)
            g_cond_signal(&courier->changed);
    }
    g_mutex_unlock(&courier->lock);
    return NULL;
}

/* The writer's side */

SqlCourier *sql_courier_new(SqlSink *sink)
{
    SqlCourier *courier = g_new(SqlCourier, 1);
    *courier = (SqlCourier){.sink = sink, .waiting = &loads[0], .carried = &loads[1]};
    g_mutex_init(&courier->lock);
    g_cond_init(&courier->changed);
    for (size_t i = 0; i < G_N_ELEMENTS(loads) && !loads[i].items; i++) {
        loads[i].items = g_array_new(false, false, sizeof(BatchItem));
        loads[i].chunks = g_array_new(false, false, sizeof(Chunk));
    }
    return courier;
}

void sql_courier_free(SqlCourier *courier)
{
    if (courier->thread) {
        g_mutex_lock(&courier->lock);
        courier->ending = true;
        g_cond_signal(&courier->changed);
        g_mutex_unlock(&courier->lock);
        g_thread_join(courier->thread);
    }
    g_clear_error(&courier->error);
    g_cond_clear(&courier->changed);
    g_mutex_clear(&courier->lock);
    g_free(courier);
}

bool sql_courier_post(SqlCourier *courier, const BatchItem *items, size_t count, const BatchCommit *commit)
{
    if (!courier->thread)
        courier->thread = g_thread_new("sqlWriter", carry, courier);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&courier->lock);
    while (courier->busy && courier->waiting->size >= FULL_LOAD)
        g_cond_wait(&courier->changed, &courier->lock);
    if (courier->failed)
        return false;
    if (!courier->busy) {
        load_empty(courier->waiting);
        load_empty(courier->carried);
        courier->busy = true;
        g_cond_signal(&courier->changed);
    }
    load_add(courier->waiting, items, count, commit);
    return true;
}

bool sql_courier_wait(SqlCourier *courier)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&courier->lock);
    while (courier->busy)
        g_cond_wait(&courier->changed, &courier->lock);
    return !courier->failed;
}

size_t sql_courier_take_back(SqlCourier *courier, const BatchItem **items, BatchBytes *checkpoint)
{
    if (sql_courier_wait(courier))
        return 0;
    size_t index = courier->passed++, carried = courier->carried->chunks->len;
    const Load *load = index < carried ? courier->carried : courier->waiting;
    index -= index < carried ? 0 : carried;
    courier->failed = index < load->chunks->len;
    if (!courier->failed)
        return 0;
    const Chunk *chunk = &g_array_index(load->chunks, Chunk, index);
    *items = &g_array_index(load->items, BatchItem, start_of(load, index));
    *checkpoint = chunk->commit.checkpoint;
    return chunk->end - start_of(load, index);
}

GError *sql_courier_take_error(SqlCourier *courier)
{
    return g_steal_pointer(&courier->error);
}
