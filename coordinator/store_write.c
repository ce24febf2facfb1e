#include "coordinator/store_log.h"
#include "coordinator/vault.h"

enum { SECONDS_TO_KEEP_REQUESTS = 24 * 60 * 60 };

/* Starts a command of a name, a key and `more` words. */
G_GNUC_PRINTF(4, 5) static void command(Words *words, const char *name, size_t more, const char *key, ...)
{
    words_add(words, "%zu", 2 + more);
    words_add(words, "%s", name);
    va_list arguments;
    va_start(arguments, key);
    char *text = g_strdup_vprintf(key, arguments);
    va_end(arguments);
    words_add_bytes(words, g_bytes_new_take(text, strlen(text)));
}

static GBytes *lock(const Encoder *encoder, GBytes *taken)
{
    g_autoptr(GBytes) plain = taken;
    return vault_lock(g_bytes_get_data(plain, NULL), g_bytes_get_size(plain), encoder->key);
}

/* The field's first letter says what kind of record it holds. Its numbers are padded, so that fields sort in order. */
static void put_in_execution(Words *words, uint64_t execution_id, char *field, GBytes *taken)
{
    command(words, taken ? "HSET" : "HDEL", taken ? 2 : 1, KEY("execution:" ID), execution_id);
    words_add_bytes(words, g_bytes_new_take(field, strlen(field)));
    if (taken)
        words_add_bytes(words, taken);
}

/* For a record that holds data from the job's artifacts. */
static void put_data(const Encoder *encoder, uint64_t execution_id, char *field, const void *record)
{
    GBytes *packed = record ? message_pack(record) : NULL;
    if (packed && encoder->holds_secrets(encoder->data, execution_id))
        packed = lock(encoder, packed);
    put_in_execution(encoder->commands, execution_id, field, packed);
}

static char *numbered_field(char kind, uint64_t step, uint64_t number)
{
    return g_strdup_printf("%c%016" G_GINT64_MODIFIER "x%08" G_GINT64_MODIFIER "x", kind, step, number);
}

static void set_listed(Words *words, const char *job, const char *status, uint64_t id, bool listed)
{
    command(words, listed ? "ZADD" : "ZREM", listed ? 2 : 1, KEY("executions:%s:%s"), job, status);
    words_add(words, ID, id);
    if (listed)
        words_add(words, ID, id);
}

static void encode_execution(const Encoder *encoder, const ExecutionRecord *record)
{
    Words *words = encoder->commands;
    const ExecutionInfo *info = record->info;
    ExecutionRecord stored = *record;
    g_autoptr(GBytes) locked = NULL;
    if (record->job_persistent.len && encoder->holds_secrets(encoder->data, info->execution_id)) {
        locked = vault_lock(record->job_persistent.data, record->job_persistent.len, encoder->key);
        stored.job_persistent.data = (uint8_t *)g_bytes_get_data(locked, &stored.job_persistent.len);
    }
    put_in_execution(words, info->execution_id, g_strdup("x"), message_pack(&stored));
    if (info->batch_status == STATUS__COMPLETED) {
        command(words, "HSET", 2, KEY("jobs:successes"));
        words_add(words, "%s", info->job_name);
        words_add(words, ID, (uint64_t)info->end_time);
    }
    const char *jobs[] = {"", info->job_name};
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++) {
        set_listed(words, jobs[i], "", info->execution_id, true);
        /* A status is only ever followed by a later one. */
        for (Status status = STATUS__STARTING; status <= info->batch_status; status++)
            set_listed(words, jobs[i], status_name(status), info->execution_id, status == info->batch_status);
    }
}

static void encode_launch(Words *words, const LaunchRecord *record)
{
    put_in_execution(words, record->execution_id, g_strdup("l"), message_pack(record));
    command(words, "SADD", 1, KEY("users:%s"), record->bundle_hash);
    words_add(words, ID, record->execution_id);
    command(words, record->takes_name ? "HSET" : "HSETNX", 2, KEY("names"));
    words_add(words, "%s", record->instance_name);
    words_add(words, ID, record->instance_id);
    command(words, "SETEX", 2, KEY("request:" ID), record->request_id);
    words_add(words, "%d", SECONDS_TO_KEEP_REQUESTS);
    words_add(words, ID, record->execution_id);
}

static void encode_instance(Words *words, const InstanceRecord *record)
{
    uint64_t id = record->info->instance_id;
    command(words, "SET", 1, KEY("instance:" ID), id);
    words_add_bytes(words, message_pack(record));
    const char *jobs[] = {"", record->info->job_name};
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++) {
        command(words, record->purged ? "ZREM" : "ZADD", record->purged ? 1 : 2, KEY("instances:%s"), jobs[i]);
        words_add(words, ID, id);
        if (!record->purged)
            words_add(words, ID, id);
    }
}

static void encode_purge(Words *words, const PurgeRecord *record)
{
    const char *jobs[] = {"", record->instance->info->job_name};
    encode_instance(words, record->instance);
    for (size_t n = 0; n < record->n_launches; n++) {
        const LaunchRecord *launch = record->launches[n];
        uint64_t id = launch->execution_id;
        command(words, "UNLINK", 3, KEY("execution:" ID), id);
        words_add(words, KEY("log:" ID), id);
        words_add(words, KEY("log-blocks:" ID), id);
        words_add(words, KEY("request:" ID), launch->request_id);
        for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++) {
            set_listed(words, jobs[i], "", id, false);
            for (Status status = STATUS__STOPPED; status <= STATUS__ABANDONED; status++)
                set_listed(words, jobs[i], status_name(status), id, false);
        }
        command(words, "SREM", 1, KEY("users:%s"), launch->bundle_hash);
        words_add(words, ID, id);
        command(words, DELETE_UNLESS_EXISTS, 1, KEY("bundle:%s"), launch->bundle_hash);
        words_add(words, KEY("users:%s"), launch->bundle_hash);
    }
}

static void encode_bundle(const Encoder *encoder, const BundleRecord *record)
{
    Words *words = encoder->commands;
    GBytes *packed = g_bytes_new(record->packed.data, record->packed.len);
    bool secret = vault_finds_password(record->packed);
    /* What was locked with an earlier key has to be replaced. */
    command(words, secret ? "SET" : "SETNX", 1, KEY("bundle:%s"), record->hash);
    words_add_bytes(words, secret ? lock(encoder, packed) : packed);
    if (record->deployed_as) {
        command(words, "SADD", 1, KEY("users:%s"), record->hash);
        words_add(words, "deployed");
        command(words, "HSET", 2, KEY("deployments"));
        words_add(words, "%s", record->deployed_as);
        words_add(words, "%s", record->hash);
    }
}

static void encode_log(Words *words, const LogRecord *record)
{
    if (record->n_runs > 1) {
        command(words, "ZREMRANGEBYSCORE", 2, KEY("log-blocks:" ID), record->execution_id);
        words_add(words, "(" ID, record->first);
        words_add(words, "+inf");
    }
    command(words, "ZADD", 2, KEY("log-blocks:" ID), record->execution_id);
    words_add(words, ID, record->end);
    words_add_bytes(words, store_log_compress(record));
    LogRecord counts = *record;
    counts.n_runs = 0;
    put_in_execution(words, record->execution_id, g_strdup("g"), message_pack(&counts));
}

void store_encode_mark(Words *commands, uint64_t mark)
{
    command(commands, "SET", 1, KEY("mark"));
    words_add(commands, ID, mark);
}

void store_encode(const Encoder *encoder, const void *record)
{
    Words *commands = encoder->commands;
    const ProtobufCMessageDescriptor *type = ((const ProtobufCMessage *)record)->descriptor;
    if (type == &partition_record__descriptor) {
        const PartitionRecord *partition = record;
        put_data(encoder, partition->execution_id,
                 numbered_field('p', partition->step_execution_id, partition->info->partition), record);
    } else if (type == &step_record__descriptor) {
        const StepRecord *step = record;
        put_data(encoder, step->execution_id, numbered_field('s', step->info->step_execution_id, 0), record);
    } else if (type == &note_record__descriptor) {
        const NoteRecord *notes = record;
        put_data(encoder, notes->execution_id, numbered_field('n', notes->step_execution_id, notes->first),
                 notes->n_notes ? record : NULL);
    } else if (type == &cursor_record__descriptor) {
        const CursorRecord *cursor = record;
        put_data(encoder, cursor->execution_id, g_strconcat("c", cursor->flow, NULL), record);
    } else if (type == &repository_record__descriptor) {
        command(commands, "SET", 1, KEY("repository"));
        words_add_bytes(commands, message_pack(record));
    } else if (type == &job_info__descriptor) {
        command(commands, "HSET", 2, KEY("jobs"));
        words_add(commands, "%s", ((const JobInfo *)record)->job_name);
        words_add_bytes(commands, message_pack(record));
    } else if (type == &execution_record__descriptor) {
        encode_execution(encoder, record);
    } else if (type == &launch_record__descriptor) {
        encode_launch(commands, record);
    } else if (type == &instance_record__descriptor) {
        encode_instance(commands, record);
    } else if (type == &bundle_record__descriptor) {
        encode_bundle(encoder, record);
    } else if (type == &purge_record__descriptor) {
        encode_purge(commands, record);
    } else {
        g_assert(type == &log_record__descriptor);
        encode_log(commands, record);
    }
}
