/* A dry run of a chunk step: its reader and processor fill the buffer as in a run, and nothing is written. */
#include "common/collections.h"
#include "common/limits.h"
#include "common/value.h"
#include "worker/artifacts/catalog.h"
#include "worker/artifacts/loader.h"
#include "worker/executor/buffer.h"
#include "worker/executor/plan.h"
#include "worker/executor/tasks.h"

enum { MOST_READS = 1000000, LONGEST_SEARCH = 10000, MOST_SKIPS_KEPT = 100, READS_PER_CHUNK = 1000 };
#define MOST_BYTES_KEPT (64 * MEBIBYTE)

typedef struct {
    Session *session;
    Trial *trial;
    const JslElement *step; /* as the job has it */
    JslStepSettings settings;
    Millis deadline;
    size_t reads, bytes_kept;
} Search;

/* The step as a trial runs it. Loading a script already runs it, so those that would never be called are left out. */
typedef struct {
    JslElement step;
    JslChunk chunk;
    JslPartition partition;
    JslArtifact writer;
} Outline;

/* NULL if the artifact is the job's own. */
static const char *builtin_name(const Session *session, const JslArtifact *model)
{
    g_autoptr(JslScope) scope = jsl_scope_enter(session->scope, session->element->chunk->properties);
    g_autofree char *ref = model ? jsl_resolve_text(scope, model->ref) : NULL;
    for (size_t i = 0; ref && i < session->bundle->n_refs; i++)
        if (g_str_equal(session->bundle->refs[i]->ref, ref))
            return NULL;
    const CatalogEntry *entry = ref ? catalog_find(ref) : NULL;
    return entry ? entry->name : NULL;
}

/* Built-in writers and listeners stay, since creating one opens nothing, and checks and declares what it would write.
 */
static void draw_outline(Outline *outline, const Search *search)
{
    const Session *session = search->session;
    const JslElement *step = search->step;
    Trial *trial = search->trial;
    *outline = (Outline){.step = *step, .chunk = *step->chunk};
    outline->step.chunk = &outline->chunk;
    outline->step.listeners = g_ptr_array_new();
    FOR_EACH (JslArtifact, listener, step->listeners)
        if (builtin_name(session, listener))
            g_ptr_array_add(outline->step.listeners, listener);
    if (step->partition) {
        outline->partition = *step->partition;
        outline->partition.collector = NULL;
        outline->step.partition = &outline->partition;
    }
    outline->chunk.algorithm = NULL;
    if (!builtin_name(session, step->chunk->writer)) {
        outline->writer =
            (JslArtifact){.element = "writer", .script = {"", 1}, .properties = step->chunk->writer->properties};
        outline->chunk.writer = &outline->writer;
        trial->unseen_effects = true;
    }
    const char *processor = builtin_name(session, step->chunk->processor);
    BatchArtifact code;
    if (processor && loader_find_builtin(processor, &code, NULL) && code.has_effects) {
        outline->chunk.processor = NULL;
        set_string(&trial->idle_processor, processor);
        trial->unseen_effects = true;
    }
}

static bool keep_skip(void *self, BatchContext *ctx, BatchCall *call)
{
    Trial *trial = self;
    if (trial->n_skips < MOST_SKIPS_KEPT)
        APPEND(trial, skips, message_copy(ctx->session->last_error));
    return true;
}

static void keep_items(Search *search, Buffer *buffer)
{
    for (size_t i = 0; i < buffer->count; i++) {
        Binary packed = value_pack(&search->session->chunk, &buffer->items[i].value), kept = {0};
        set_binary(&kept, packed.data, packed.len);
        APPEND(search->trial, items, kept);
        search->bytes_kept += kept.len;
    }
    buffer->added.write_count = buffer->count;
    metrics_add(search->session->report->metrics, &buffer->added, 1);
}

static bool wants_more(const Search *search)
{
    Trial *trial = search->trial;
    if (trial->n_items >= search->session->task->item_limit || search->bytes_kept >= MOST_BYTES_KEPT)
        trial->end = TRIAL__END__ENOUGH_ITEMS;
    else if (search->reads >= MOST_READS || clock_monotonic() >= search->deadline)
        trial->end = TRIAL__END__GAVE_UP;
    return trial->end == TRIAL__END__INPUT_ENDED;
}

/* A reader keeps all that it has read until it is asked for its position. */
static bool release_items(Session *session, Instance *reader)
{
    BatchValue position = {0};
    const BatchReader *code = reader->artifact.reader;
    bool released = !code->position || code->position(reader->self, reader, &position);
    session_next_chunk(session);
    return released;
}

/* One item at a time, so that nothing past the limit is processed, or can fail. */
static bool read_items(Search *search, Buffer *buffer)
{
    Session *session = search->session;
    while (!buffer->ended && wants_more(search)) {
        buffer_empty(buffer);
        Outcome outcome = buffer_fill(buffer, 1);
        keep_items(search, buffer);
        if (outcome == ROLL_BACK) {
            Fault *fault = message_copy(session->last_error);
            g_autofree char *cause = fault->message;
            fault->message = g_strconcat(cause, "\nhint: A run would roll back and try again.", NULL);
            return raise_fault(fault);
        }
        if (outcome != GO_ON ||
            (++search->reads % READS_PER_CHUNK == 0 && !release_items(session, buffer->cast->reader)))
            return false;
    }
    return true;
}

static bool read_input(Search *search, Buffer *buffer)
{
    Session *session = search->session;
    Instance *reader = buffer->cast->reader;
    const BatchReader *code = reader->artifact.reader;
    const BatchValue none = {0};
    bool opened = !code->open || code->open(reader->self, reader, &none, &none);
    if (!opened || !read_items(search, buffer))
        session_fail(session);
    const Metrics *metrics = session->report->metrics;
    const Fault *error = session->report->error;
    if (error && !metrics->read_count && !metrics_skips(metrics) && !g_str_has_prefix(error->error_class, "batch.data"))
        search->trial->end = TRIAL__END__INPUT_MISSING;
    return !opened || !code->close || code->close(reader->self, reader);
}

static bool try_cast(Search *search, Cast *cast)
{
    Session *session = search->session;
    /* The whole input is read in the order of its parts, so a split is only needed for its refusal. */
    if (search->settings.auto_mapped && !cast->reader->artifact.reader->split)
        return task_split(session);
    JslChunkSettings limits;
    g_autoptr(GError) error = NULL;
    if (!jsl_chunk_settings(search->step->chunk, session->scope, &limits, &error))
        return raise_error(error);

    Instance recorder = {.session = session, .self = search->trial};
    recorder.artifact.methods[BATCH_ON_SKIP_READ_ITEM] = recorder.artifact.methods[BATCH_ON_SKIP_PROCESS_ITEM] =
        keep_skip;
    listeners_clear(&cast->listeners);
    cast->listeners = (Listeners){0};
    listeners_add(&cast->listeners, &recorder);
    /* As when a chunk is retried, an error that may be both retried and skipped is skipped. */
    Buffer buffer = {.session = session,
                     .cast = cast,
                     .retrying = true,
                     .remedies = {.session = session,
                                  .listeners = &cast->listeners,
                                  .skip_limit = limits.skip_limit,
                                  .retry_limit = limits.retry_limit,
                                  .retry_delay = search->settings.retry_delay}};
    bool done = read_input(search, &buffer);
    g_free(buffer.items);
    return done;
}

static void try_share(Search *search, const Share *share)
{
    Session *session = search->session;
    session->share = share;
    session->attempt.partition = share->partition;
    g_clear_pointer(&session->scope, jsl_scope_free);
    session->scope = session_share_scope(session, share);
    session->report->metrics = message_new(&metrics__descriptor);
    CLEAR_MESSAGES(session->report, declarations);

    Outline outline;
    draw_outline(&outline, search);
    session->element = &outline.step;
    Cast cast = {0};
    if (!fields_load(&session->fields, session->task->scopes, ALL_FIELDS) || !cast_create(&cast, session) ||
        !try_cast(search, &cast))
        session_fail(session);
    cast_clear(&cast);
    session->element = search->step;
    g_ptr_array_unref(outline.step.listeners);

    metrics_add(search->trial->metrics, session->report->metrics, 1);
    g_clear_pointer(&session->report->metrics, message_free);
    search->trial->partitions_tried++;
}

static Plan *ask_mapper(const Search *search)
{
    Session *session = search->session;
    g_autoptr(Instance) mapper = instance_new(session, search->step->partition->mapper, session->scope);
    BatchValue result = {0};
    if (!mapper || !instance_invoke(mapper, BATCH_MAP_PARTITIONS, &result)) {
        search->trial->end = mapper ? TRIAL__END__INPUT_MISSING : search->trial->end;
        return NULL;
    }
    g_autoptr(GError) error = NULL;
    Plan *plan = plan_from_value(&result, &error);
    if (!plan)
        raise_error(error);
    return plan;
}

static Plan *make_plan(const Search *search)
{
    const JslPartition *partition = search->settings.auto_mapped ? NULL : search->step->partition;
    if (partition && partition->mapper)
        return ask_mapper(search);
    Plan *plan = message_new(&plan__descriptor);
    for (uint32_t i = 0; i < (partition ? search->settings.partitions : 1); i++) {
        APPEND(plan, shares, message_new(&share__descriptor));
        plan->shares[i]->partition = i;
    }
    return plan;
}

static bool try_step(Search *search)
{
    Session *session = search->session;
    g_autoptr(GError) error = NULL;
    if (!jsl_step_settings(search->step, session->job_scope, &search->settings, &error))
        return raise_error(error);
    g_autoptr(Plan) plan = make_plan(search);
    if (!plan)
        return false;
    if (search->step->partition && !search->settings.auto_mapped)
        search->trial->partitions = (uint32_t)plan->n_shares;
    search->deadline = clock_monotonic() + LONGEST_SEARCH;
    for (size_t i = 0; i < plan->n_shares && !session->report->error && (!i || wants_more(search)); i++)
        try_share(search, plan->shares[i]);
    session->share = NULL;
    return true;
}

bool task_try(Session *session)
{
    Search search = {.session = session, .trial = message_new(&trial__descriptor), .step = session->element};
    session->report->trial = search.trial;
    bool done = try_step(&search);
    jsl_step_settings_clear(&search.settings);
    return done;
}
