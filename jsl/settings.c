#include "jsl/settings.h"

#include <inttypes.h>
#include <string.h>

#include "common/collections.h"
#include "common/error.h"
#include "common/limits.h"

enum { DEFAULT_ITEM_COUNT = 10 };

/* One attribute or property, resolved. */
typedef struct {
    const char *name;
    char *text; /* NULL if it is empty or not known yet */
    int line;
    JslFaults *faults;
} Setting;

static void setting_clear(Setting *setting)
{
    g_free(setting->text);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Setting, setting_clear)

static Setting setting_of(const char *name, const JslResolved *resolved, JslFaults *faults)
{
    if (!resolved || resolved->unknown)
        return (Setting){0};
    g_autofree char *text = g_strstrip(g_strdup(resolved->text));
    return (Setting){name, *text ? g_steal_pointer(&text) : NULL, resolved->line, faults};
}

static Setting attribute(const JslScope *scope, const char *name, JslText text, JslFaults *faults)
{
    g_autoptr(JslResolved) resolved = text.text ? jsl_resolve(scope, text) : NULL;
    return setting_of(name, resolved, faults);
}

static Setting property(const JslScope *scope, const char *name, JslFaults *faults)
{
    return setting_of(name, jsl_scope_property(scope, name), faults);
}

static int64_t take_number(Setting taken, int64_t least, int64_t most, int64_t fallback)
{
    g_auto(Setting) setting = taken;
    gint64 number = fallback;
    if (setting.text && !g_ascii_string_to_signed(setting.text, 10, least, most, &number, NULL))
        jsl_fault(setting.faults, setting.line, "%s must be a whole number from %" PRId64 " to %" PRId64 ", not \"%s\"",
                  setting.name, least, most, setting.text);
    return number;
}

static bool take_switch(Setting taken, bool fallback)
{
    g_auto(Setting) setting = taken;
    if (!setting.text)
        return fallback;
    bool on = g_ascii_strcasecmp(setting.text, "true") == 0;
    if (!on && g_ascii_strcasecmp(setting.text, "false") != 0)
        jsl_fault(setting.faults, setting.line, "%s must be true or false, not \"%s\"", setting.name, setting.text);
    return on;
}

static Millis take_duration(Setting taken)
{
    g_auto(Setting) setting = taken;
    g_autoptr(GError) error = NULL;
    Millis duration = 0;
    if (setting.text && !duration_parse(setting.text, &duration, &error))
        jsl_fault(setting.faults, setting.line, "%s: %s", setting.name, error->message);
    return duration;
}

static char **take_labels(Setting taken)
{
    g_auto(Setting) setting = taken;
    g_auto(GStrv) words = g_strsplit_set(setting.text ? setting.text : "", ", \t\r\n", -1);
    g_autoptr(GStrvBuilder) labels = g_strv_builder_new();
    for (char **word = words; *word; word++)
        if (**word)
            g_strv_builder_add(labels, *word);
    return g_strv_builder_end(labels);
}

JslJobSettings jsl_job_settings_read(const JslJob *job, const JslScope *job_scope, JslFaults *faults)
{
    jsl_scope_check(job_scope, faults);
    return (JslJobSettings){
        .restartable = take_switch(attribute(job_scope, "restartable", job->restartable, faults), true),
        .concurrency = take_number(property(job_scope, "batch.concurrency", faults), 1, INT32_MAX, JSL_NO_LIMIT)};
}

static void read_partitioning(const JslPartition *partition, const JslScope *scope, JslStepSettings *settings,
                              JslFaults *faults)
{
    g_autofree char *mapper = partition->mapper ? jsl_resolve_text(scope, partition->mapper->ref) : NULL;
    settings->auto_mapped = g_strcmp0(mapper, "autoMapper") == 0;
    settings->partitions =
        take_number(attribute(scope, "partitions", partition->partitions, faults), 1, MAX_PARTITIONS, 1);
    int64_t threads = take_number(attribute(scope, "threads", partition->threads, faults), 0, INT32_MAX, 0);
    settings->threads = threads ? threads : settings->partitions;
}

JslStepSettings jsl_step_settings_read(const JslElement *step, const JslScope *job_scope, JslFaults *faults)
{
    g_autoptr(JslScope) scope = jsl_scope_enter(job_scope, step->properties);
    jsl_scope_check(scope, faults);
    JslStepSettings settings = {
        .start_limit = take_number(attribute(job_scope, "start-limit", step->start_limit, faults), 0, INT32_MAX, 0),
        .allow_start_if_complete =
            take_switch(attribute(job_scope, "allow-start-if-complete", step->allow_start_if_complete, faults), false),
        .idempotent = take_switch(property(scope, "batch.idempotent", faults), false),
        .timeout = take_duration(property(scope, "batch.timeout", faults)),
        .retry_delay = take_duration(property(scope, "batch.retry-delay", faults)),
        .labels = take_labels(property(scope, "batch.workers", faults)),
        .partitions = 1,
        .threads = 1};
    if (step->partition)
        read_partitioning(step->partition, scope, &settings, faults);
    return settings;
}

static bool take_custom_policy(Setting taken, const JslChunk *chunk)
{
    g_auto(Setting) policy = taken;
    if (!policy.text || g_str_equal(policy.text, "item"))
        return false;
    if (!g_str_equal(policy.text, "custom"))
        jsl_fault(policy.faults, policy.line, "checkpoint-policy must be item or custom, not \"%s\"", policy.text);
    else if (!chunk->algorithm)
        jsl_fault(policy.faults, policy.line, "the checkpoint-policy \"custom\" needs a <checkpoint-algorithm>");
    return true;
}

JslChunkSettings jsl_chunk_settings_read(const JslChunk *chunk, const JslScope *scope, JslFaults *faults)
{
    return (JslChunkSettings){
        .custom = take_custom_policy(attribute(scope, "checkpoint-policy", chunk->checkpoint_policy, faults), chunk),
        .item_count =
            take_number(attribute(scope, "item-count", chunk->item_count, faults), 1, INT32_MAX, DEFAULT_ITEM_COUNT),
        .time_limit = take_number(attribute(scope, "time-limit", chunk->time_limit, faults), 0, INT32_MAX, 0),
        .skip_limit =
            take_number(attribute(scope, "skip-limit", chunk->skip_limit, faults), 0, INT32_MAX, JSL_NO_LIMIT),
        .retry_limit =
            take_number(attribute(scope, "retry-limit", chunk->retry_limit, faults), 0, INT32_MAX, JSL_NO_LIMIT)};
}

bool jsl_job_settings(const JslJob *job, const JslScope *job_scope, JslJobSettings *settings, GError **error)
{
    g_auto(JslFaults) faults = {.file = job->file};
    *settings = jsl_job_settings_read(job, job_scope, &faults);
    return jsl_faults_none(&faults, error);
}

bool jsl_step_settings(const JslElement *step, const JslScope *job_scope, JslStepSettings *settings, GError **error)
{
    g_auto(JslFaults) faults = {.file = jsl_scope_job(job_scope)->file};
    *settings = jsl_step_settings_read(step, job_scope, &faults);
    return jsl_faults_none(&faults, error);
}

void jsl_step_settings_clear(JslStepSettings *settings)
{
    g_clear_pointer(&settings->labels, g_strfreev);
}

bool jsl_chunk_settings(const JslChunk *chunk, const JslScope *step_scope, JslChunkSettings *settings, GError **error)
{
    g_auto(JslFaults) faults = {.file = jsl_scope_job(step_scope)->file};
    *settings = jsl_chunk_settings_read(chunk, step_scope, &faults);
    return jsl_faults_none(&faults, error);
}

static int closest_match(const GPtrArray *rules, const JslScope *scope, const char *raised)
{
    int closest = -1;
    FOR_EACH (JslText, text, rules) {
        g_autofree char *rule = jsl_resolve_text(scope, *text);
        int match = rule ? error_class_match(g_strstrip(rule), raised) : -1;
        closest = MAX(closest, match);
    }
    return closest;
}

bool jsl_classes_accept(const JslErrorClasses *classes, const JslScope *step_scope, const char *error_class)
{
    return closest_match(classes->includes, step_scope, error_class) >
           closest_match(classes->excludes, step_scope, error_class);
}
