/* Nothing that a worker or an operator sends can crash the coordinator's core, nor the next one, which loads what that
 * saved.
 *
 * The input is a byte each for the job, the core's options and the kind of writer, and then events. Each is the message
 * that a sound peer would send next, with some fields changed; so zeros run the job to its end. */
#include "common/collections.h"
#include "common/keys.h"
#include "common/limits.h"
#include "tests/fuzz/invent.h"
#include "tests/fuzz/shelf.h"

enum { LEASE = 1000, MOST_EVENTS = 100 };

#define JOB(body) "<job id='j' version='2.0'>" body "</job>"
#define LISTENERS "<listeners><listener ref='l'/></listeners>"
#define CHUNK "<chunk><reader ref='r'/><writer ref='w'/></chunk>"
#define BATCHLET "<batchlet ref='b'/>"

static const char *const jobs[] = {
    JOB("<step id='a' next='b'>" CHUNK "</step><step id='b'><properties><property name='batch.timeout' value='3s'/>"
        "</properties>" BATCHLET "<stop on='a' restart='a'/></step>"),
    JOB("<step id='a'>" CHUNK "<partition><mapper ref='autoMapper'/></partition></step>"),
    JOB(LISTENERS "<step id='a'>" LISTENERS CHUNK "<partition><mapper ref='m'/><collector ref='c'/><analyzer ref='a'/>"
                  "<reducer ref='r'/></partition></step>"),
    JOB("<split id='s' next='d'><flow id='f'><step id='a'>" BATCHLET "</step></flow><flow id='g'><step id='b'>" CHUNK
        "<partition><plan partitions='2'/></partition></step></flow></split><decision id='d' ref='d'>"
        "<fail on=\"#{jobContext['a']}?:a;\"/><next on='b' to='s'/><end on='*'/></decision>"),
};

typedef struct {
    BatchBytes rest;
    CoreOptions options;
    Now now;
    Binary bundle;
    WriterKind writer_kind;
    Shelf *shelf;
    Core *core;
    GBytes *worker, *client;
    GPtrArray *reports; /* for each task that is out, what a sound worker would say next */
} Rig;                  /* a core, with one worker and one client */

static uint64_t last_random;

static uint64_t next_random(void)
{
    return ++last_random;
}

G_GNUC_PRINTF(1, 2) static void format_and_drop(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_free(g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

static Report *first_report(const Task *task, WriterKind writer_kind)
{
    Report *report = message_new(&report__descriptor);
    report->attempt = task->attempt;
    report->state = task->kind == TASK__KIND__RUN ? REPORT__STATE__RUNNING : REPORT__STATE__COMPLETED;
    report->waiting = true;
    report->writer_kind = writer_kind;
    report->stages_files = writer_kind == WRITER_KIND__STAGED;
    APPEND(report, declarations, message_new(&declaration__descriptor));
    report->declarations[0]->kind =
        report->stages_files ? DECLARATION__KIND__OUTPUT_FILE : DECLARATION__KIND__LOCAL_TARGET;
    SET_MESSAGE(report->scopes, task->scopes);
    if (g_strcmp0(task->method, "decide") == 0)
        report->result = g_strdup("j");
    if (task->kind == TASK__KIND__SPLIT || task->kind == TASK__KIND__SEAL ||
        g_strcmp0(task->method, "mapPartitions") == 0) {
        report->plan = message_new(&plan__descriptor);
        while (report->plan->n_shares < 2)
            APPEND(report->plan, shares, message_new(&share__descriptor));
    }
    return report;
}

/* A run asks to begin, commits a chunk, and ends. */
static void advance_report(Report *report)
{
    if (report->checkpoint) {
        report->state = REPORT__STATE__COMPLETED;
        return;
    }
    Note *note = message_new(&note__descriptor);
    report->checkpoint = message_new(&checkpoint__descriptor);
    report->checkpoint->sequence = note->sequence = report->attempt;
    APPEND(report->checkpoint, notes, note);
}

static void read_letters(Rig *rig, GPtrArray *letters)
{
    FOR_EACH (const Letter, letter, letters) {
        const ProtobufCMessageDescriptor *type =
            letter->peer == rig->worker ? &to_worker__descriptor : &response__descriptor;
        void *message = message_unpack(type, g_bytes_get_data(letter->frame, NULL), g_bytes_get_size(letter->frame));
        g_assert_nonnull(message);
        if (letter->peer == rig->worker && ((ToWorker *)message)->task)
            g_ptr_array_add(rig->reports, first_report(((ToWorker *)message)->task, rig->writer_kind));
        message_free(message);
    }
    g_ptr_array_set_size(letters, 0);
}

static void perform_effects(Rig *rig)
{
    while (core_has_effects(rig->core) || core_urgent_letters(rig->core)->len) {
        read_letters(rig, core_urgent_letters(rig->core));
        Effects effects = core_take_effects(rig->core, shelf_save, rig->shelf);
        core_hear_saved(rig->core);
        read_letters(rig, effects.letters);
        while (effects.queries->len) {
            Query *query = g_ptr_array_steal_index(effects.queries, 0);
            query->findings = shelf_find(rig->shelf, query);
            core_hear_findings(rig->core, query, rig->now);
        }
        g_ptr_array_unref(effects.letters);
        g_ptr_array_unref(effects.queries);
    }
}

/* Takes the message, and gives it as it would arrive. */
static void *disturb(Rig *rig, void *message)
{
    invent_changes(message, &rig->rest);
    void *arrived = message_copy(message);
    message_free(message);
    return arrived;
}

static void send_from_worker(Rig *rig, FromWorker *taken)
{
    taken->protocol = PROTOCOL_VERSION;
    taken->clock = rig->now.monotonic;
    for (size_t i = 0; i < taken->n_log; i++) {
        taken->log[i]->execution_id = 1;
        taken->log[i]->number = taken->oldest_log + i;
    }
    g_autoptr(FromWorker) message = disturb(rig, taken);
    core_hear_worker(rig->core, rig->worker, message, rig->now);
}

static void send_heartbeat(Rig *rig)
{
    FromWorker *message = message_new(&from_worker__descriptor);
    Heartbeat *heartbeat = message->heartbeat = message_new(&heartbeat__descriptor);
    heartbeat->name = g_strdup("w");
    heartbeat->slots = 2;
    heartbeat->resident = true;
    FOR_EACH (const Report, report, rig->reports)
        APPEND(heartbeat, attempts, report->attempt);
    send_from_worker(rig, message);
}

static void send_report(Rig *rig)
{
    if (!rig->reports->len) {
        send_heartbeat(rig);
        return;
    }
    guint index = take_byte(&rig->rest) % rig->reports->len;
    Report *report = rig->reports->pdata[index];
    FromWorker *message = message_new(&from_worker__descriptor);
    APPEND(message, reports, disturb(rig, message_copy(report)));
    if (report->state == REPORT__STATE__RUNNING)
        advance_report(report);
    else
        g_ptr_array_remove_index(rig->reports, index);
    send_from_worker(rig, message);
}

static Request *new_request(const Rig *rig, Request__Verb verb, uint64_t execution_id)
{
    Request *request = message_new(&request__descriptor);
    request->verb = verb;
    request->name = g_strdup("j");
    request->patience = LEASE;
    Launch *launch = request->launch = message_new(&launch__descriptor);
    request->execution_id = launch->restart_of = execution_id;
    set_binary(&launch->bundle, rig->bundle.data, rig->bundle.len);
    Parameter *secret = message_new(&parameter__descriptor);
    secret->value = g_strdup("hush");
    secret->secret = true;
    APPEND(launch->inputs, parameters, secret);
    return request;
}

static void send_request(Rig *rig)
{
    Request__Verb verb = take_byte(&rig->rest) % request__verb__descriptor.n_values;
    Request *request = new_request(rig, verb, take_byte(&rig->rest) % 4);
    core_hear_operator(rig->core, rig->client, disturb(rig, request), rig->now);
}

static void pass_time(Rig *rig)
{
    static const Millis spans[] = {1, LEASE / 2, LEASE + 1, 100000};
    rig->now.wall = rig->now.monotonic += TAKE_ONE_OF(&rig->rest, spans);
    core_tick(rig->core, rig->now);
}

static void replace_core(Rig *rig)
{
    g_clear_pointer(&rig->core, core_free);
    Findings *stored = shelf_find_running(rig->shelf);
    rig->core = core_new(&rig->options, stored, rig->now);
    message_free(stored);
}

static Binary pack_job(Arena *arena, const char *xml)
{
    BundleFile file = BUNDLE_FILE__INIT;
    Bundle bundle = BUNDLE__INIT;
    bundle.job_path = file.path = "j.xml";
    file.content = (Binary){strlen(xml), (uint8_t *)xml};
    bundle.n_files = 1;
    bundle.files = &(BundleFile *){&file};
    return message_pack_in(arena, &bundle);
}

static void play(Rig *rig)
{
    static void (*const events[])(Rig *) = {send_report,  send_report,  send_report, send_heartbeat,
                                            send_request, send_request, pass_time,   replace_core};
    replace_core(rig);
    g_autoptr(Request) launch = new_request(rig, REQUEST__VERB__LAUNCH, 0);
    core_hear_operator(rig->core, rig->client, message_copy(launch), rig->now);
    for (int left = MOST_EVENTS; left > 0 && rig->rest.size; left--) {
        perform_effects(rig);
        TAKE_ONE_OF(&rig->rest, events)(rig);
    }
    perform_effects(rig);
    replace_core(rig);
    perform_effects(rig);
    core_free(rig->core);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const uint8_t storage_key[STORAGE_KEY_SIZE];
    g_auto(Arena) arena = {0};
    g_autoptr(GHashTable) environments = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, message_free);
    g_autoptr(GBytes) worker = g_bytes_new_static("w", 1), client = g_bytes_new_static("o", 1);
    g_autoptr(GPtrArray) reports = g_ptr_array_new_with_free_func(message_free);
    Rig rig = {
        .rest = {(const char *)data, size}, .now = {1, 1}, .worker = worker, .client = client, .reports = reports};
    rig.bundle = pack_job(&arena, TAKE_ONE_OF(&rig.rest, jobs));
    rig.shelf = shelf_new(rig.bundle);
    uint8_t mode = take_byte(&rig.rest) % 3;
    rig.writer_kind = take_byte(&rig.rest) % writer_kind__descriptor.n_values;
    rig.options = (CoreOptions){.lease = LEASE,
                                .local = mode == 1,
                                .replicated = mode == 2,
                                .storage_key = storage_key,
                                .environments = environments,
                                .random = next_random,
                                .log = format_and_drop};
    last_random = 0;
    play(&rig);
    shelf_free(rig.shelf);
    return 0;
}
