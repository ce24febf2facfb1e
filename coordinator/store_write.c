#include "coordinator/store.h"

#define ID "%" G_GUINT64_FORMAT

enum { SECONDS_TO_KEEP_REQUESTS = 24 * 60 * 60, MOST_LINES_IN_A_COMMAND = 1000 };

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

/* The field's first letter says what kind of record it holds. Its numbers are padded, so that fields sort in order. */
static void put_in_execution(Words *words, uint64_t execution_id, char *field, const void *record)
{
    command(words, record ? "HSET" : "HDEL", record ? 2 : 1, KEY("execution:" ID), execution_id);
    words_add_bytes(words, g_bytes_new_take(field, strlen(field)));
    if (record)
        words_add_bytes(words, message_pack(record));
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

static void encode_execution(Words *words, const ExecutionRecord *record)
{
    const ExecutionInfo *info = record->info;
    put_in_execution(words, info->execution_id, g_strdup("x"), record);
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
    put_in_execution(words, record->execution_id, g_strdup("l"), record);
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
        command(words, "ZADD", 2, KEY("instances:%s"), jobs[i]);
        words_add(words, ID, id);
        words_add(words, ID, id);
    }
}

static void encode_bundle(Words *words, const BundleRecord *record)
{
    command(words, "SETNX", 1, KEY("bundle:%s"), record->hash);
    words_add_bytes(words, g_bytes_new(record->packed.data, record->packed.len));
    if (record->deployed_as) {
        command(words, "HSET", 2, KEY("deployments"));
        words_add(words, "%s", record->deployed_as);
        words_add(words, "%s", record->hash);
    }
}

static void encode_log(Words *words, const LogRecord *record)
{
    for (size_t i = 0; i < record->n_lines; i++) {
        if (i % MOST_LINES_IN_A_COMMAND == 0)
            command(words, "RPUSH", MIN(record->n_lines - i, MOST_LINES_IN_A_COMMAND), KEY("log:" ID),
                    record->execution_id);
        words_add_bytes(words, message_pack(record->lines[i]));
    }
}

void store_encode(Words *commands, const void *record)
{
    const ProtobufCMessageDescriptor *type = ((const ProtobufCMessage *)record)->descriptor;
    if (type == &partition_record__descriptor) {
        const PartitionRecord *partition = record;
        put_in_execution(commands, partition->execution_id,
                         numbered_field('p', partition->step_execution_id, partition->info->partition), record);
    } else if (type == &step_record__descriptor) {
        const StepRecord *step = record;
        put_in_execution(commands, step->execution_id, numbered_field('s', step->info->step_execution_id, 0), record);
    } else if (type == &note_record__descriptor) {
        const NoteRecord *notes = record;
        put_in_execution(commands, notes->execution_id, numbered_field('n', notes->step_execution_id, notes->first),
                         notes->n_notes ? record : NULL);
    } else if (type == &cursor_record__descriptor) {
        const CursorRecord *cursor = record;
        put_in_execution(commands, cursor->execution_id, g_strconcat("c", cursor->flow, NULL), record);
    } else if (type == &repository_record__descriptor) {
        command(commands, "SET", 1, KEY("repository"));
        words_add_bytes(commands, message_pack(record));
    } else if (type == &job_info__descriptor) {
        command(commands, "HSET", 2, KEY("jobs"));
        words_add(commands, "%s", ((const JobInfo *)record)->job_name);
        words_add_bytes(commands, message_pack(record));
    } else if (type == &execution_record__descriptor) {
        encode_execution(commands, record);
    } else if (type == &launch_record__descriptor) {
        encode_launch(commands, record);
    } else if (type == &instance_record__descriptor) {
        encode_instance(commands, record);
    } else if (type == &bundle_record__descriptor) {
        encode_bundle(commands, record);
    } else {
        g_assert(type == &log_record__descriptor);
        encode_log(commands, record);
    }
}
