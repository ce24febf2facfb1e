#include "jsl/scope.h"

#include <inttypes.h>
#include <string.h>

#include "common/collections.h"
#include "common/limits.h"
#include "common/value.h"
#include "common/value_text.h"
#include "jsl/template.h"

struct JslScope {
    const JslScope *outer;
    const JslJob *job;
    JslBindings bindings;
    GPtrArray *properties;
    GHashTable *by_name;
    bool has_unknown_name; /* so any name may turn out to be defined here */
    GHashTable *plan;      /* the partition's properties, as JslResolved; NULL outside one */
};

/* A template on its way to being a JslResolved. */
typedef struct {
    const JslScope *scope;
    JslResolved *resolved;
    GString *text;
    size_t *room; /* shared by a list's properties, so that together they stay within the limit */
} Expansion;

void jsl_resolved_free(JslResolved *resolved)
{
    if (!resolved)
        return;
    g_free(resolved->name);
    g_free(resolved->text);
    g_free(resolved->gap);
    g_array_unref(resolved->spans);
    g_free(resolved);
}

static JslResolved *resolved_new(int line)
{
    JslResolved *resolved = g_new0(JslResolved, 1);
    resolved->spans = g_array_new(false, false, sizeof(JslSpan));
    resolved->line = line;
    return resolved;
}

/* An empty value still gets a span, so that a command sees an empty word and not a missing one. */
static void append(Expansion *expansion, JslSpanKind kind, const char *text, size_t length)
{
    size_t cost = length + sizeof(JslSpan);
    expansion->resolved->too_long |= cost > *expansion->room;
    if (expansion->resolved->too_long)
        return;
    *expansion->room -= cost;
    GArray *spans = expansion->resolved->spans;
    JslSpan *last = spans->len ? &g_array_index(spans, JslSpan, spans->len - 1) : NULL;
    if (last && last->kind == kind)
        last->length += length;
    else
        g_array_append_vals(spans, &(JslSpan){kind, expansion->text->len, length}, 1);
    g_string_append_len(expansion->text, text, (gssize)length);
}

static void append_data(Expansion *expansion, const char *text)
{
    if (text)
        append(expansion, JSL_DATA, text, strlen(text));
}

static void append_property(Expansion *expansion, const JslResolved *property)
{
    JslResolved *resolved = expansion->resolved;
    resolved->per_partition |= property->per_partition;
    resolved->unknown |= property->unknown;
    resolved->too_long |= property->too_long;
    if (!resolved->gap && *property->text)
        resolved->gap = g_strdup(property->gap);
    for (size_t i = 0; i < property->spans->len && !resolved->too_long; i++) {
        const JslSpan *span = &g_array_index(property->spans, JslSpan, i);
        append(expansion, span->kind == JSL_SECRET ? JSL_SECRET : JSL_DATA, property->text + span->start, span->length);
    }
}

/* Marks the result if the source is not known. */
static bool is_known(Expansion *expansion, JslSource source)
{
    bool unknown = expansion->scope->bindings.unknown & source;
    expansion->resolved->unknown |= unknown;
    return !unknown;
}

static void look_up_parameter(Expansion *expansion, const char *name)
{
    const Inputs *inputs = expansion->scope->bindings.inputs;
    if (!is_known(expansion, JSL_PARAMETERS) || !inputs)
        return;
    for (size_t i = 0; i < inputs->n_parameters; i++) {
        const Parameter *parameter = inputs->parameters[i];
        if (g_str_equal(parameter->name, name))
            append(expansion, parameter->secret ? JSL_SECRET : JSL_DATA, parameter->value, strlen(parameter->value));
    }
}

static void look_up_property(Expansion *expansion, const char *name)
{
    for (const JslScope *scope = expansion->scope; scope; scope = scope->outer) {
        expansion->resolved->unknown |= scope->has_unknown_name;
        const JslResolved *property = g_hash_table_lookup(scope->by_name, name);
        if (property) {
            append_property(expansion, property);
            return;
        }
    }
}

static void look_up_system(Expansion *expansion, const char *name)
{
    static const struct {
        const char *name, *value;
    } constants[] = {{"file.separator", "/"}, {"line.separator", "\n"}, {"path.separator", ":"}};
    const JslBindings *bindings = &expansion->scope->bindings;
    const char *value =
        bindings->inputs ? pair_find(bindings->inputs->settings, bindings->inputs->n_settings, name) : NULL;
    for (size_t i = 0; !value && i < G_N_ELEMENTS(constants); i++)
        if (g_str_equal(constants[i].name, name))
            value = constants[i].value;
    if (!value && is_known(expansion, JSL_ENVIRONMENT))
        value = g_environ_getenv(bindings->environment, name);
    append_data(expansion, value);
}

static void look_up_plan(Expansion *expansion, const char *name)
{
    expansion->resolved->per_partition = true;
    GHashTable *plan = expansion->scope->plan;
    const JslResolved *property = plan && is_known(expansion, JSL_PLAN) ? g_hash_table_lookup(plan, name) : NULL;
    if (property)
        append_property(expansion, property);
}

static void append_persistent(GString *text, Binary packed, const char *name)
{
    g_auto(Arena) arena = {0};
    BatchValue persistent;
    const BatchValue *member = value_unpack(&arena, packed, &persistent, NULL) ? batch_lookup(&persistent, name) : NULL;
    if (member)
        value_append_text(text, member);
}

static void look_up_context(Expansion *expansion, const char *name)
{
    const JslBindings *bindings = &expansion->scope->bindings;
    g_autoptr(GString) text = g_string_new(NULL);
    if (g_str_equal(name, "name"))
        g_string_append(text, expansion->scope->job->id);
    else if (!is_known(expansion, JSL_CONTEXT))
        return;
    else if (g_str_equal(name, "instanceId"))
        g_string_printf(text, "%" PRIu64, bindings->instance_id);
    else if (g_str_equal(name, "executionId"))
        g_string_printf(text, "%" PRIu64, bindings->execution_id);
    else
        append_persistent(text, bindings->job_persistent, name);
    append_data(expansion, text->str);
}

static void expand(Expansion *expansion, Slice template, JslSpanKind plain_kind);

/* The default may yet apply, and bring the plan in. */
static void stand_in_for_unknown(Expansion *expansion, const Piece *piece, size_t length_before)
{
    g_autoptr(JslResolved) fallback = resolved_new(0);
    g_autoptr(GString) text = g_string_new(NULL);
    expand(&(Expansion){expansion->scope, fallback, text, expansion->room}, piece->fallback, JSL_DATA);
    expansion->resolved->per_partition |= fallback->per_partition;
    if (expansion->text->len == length_before)
        append_data(expansion, "*");
}

static void expand_expression(Expansion *expansion, const Piece *piece)
{
    static void (*const look_up[])(Expansion *, const char *) = {[JOB_PARAMETERS] = look_up_parameter,
                                                                 [JOB_PROPERTIES] = look_up_property,
                                                                 [SYSTEM_PROPERTIES] = look_up_system,
                                                                 [PARTITION_PLAN] = look_up_plan,
                                                                 [JOB_CONTEXT] = look_up_context};
    JslResolved *resolved = expansion->resolved;
    size_t length_before = expansion->text->len;
    bool unknown_before = resolved->unknown;
    resolved->unknown = false;
    g_autofree char *name = slice_copy(piece->name);
    look_up[piece->kind](expansion, name);
    if (resolved->unknown) {
        stand_in_for_unknown(expansion, piece, length_before);
    } else if (expansion->text->len == length_before) {
        append_data(expansion, "");
        if (piece->fallback.start)
            expand(expansion, piece->fallback, JSL_DATA);
        else if (!resolved->gap)
            resolved->gap = slice_copy(piece->text);
    }
    resolved->unknown |= unknown_before;
}

static void expand(Expansion *expansion, Slice template, JslSpanKind plain_kind)
{
    while (template.start < template.end) {
        Piece piece;
        if (!template_next(&template, &piece, NULL)) {
            expansion->resolved->unknown = true; /* the parser has reported it */
            return;
        }
        if (piece.kind == PLAIN_TEXT)
            append(expansion, plain_kind, piece.text.start, (size_t)(piece.text.end - piece.text.start));
        else
            expand_expression(expansion, &piece);
    }
}

static JslResolved *resolve_within(const JslScope *scope, JslText text, size_t *room)
{
    Expansion expansion = {scope, resolved_new(text.line), g_string_new(NULL), room};
    if (text.text)
        expand(&expansion, slice_of(text.text), JSL_LITERAL);
    if (expansion.resolved->too_long) {
        g_string_truncate(expansion.text, 0);
        g_array_set_size(expansion.resolved->spans, 0);
        *room = 0;
    }
    expansion.resolved->text = g_string_free(expansion.text, false);
    return expansion.resolved;
}

JslResolved *jsl_resolve(const JslScope *scope, JslText text)
{
    size_t room = MAX_SUBSTITUTED_SIZE;
    return resolve_within(scope, text, &room);
}

char *jsl_resolve_text(const JslScope *scope, JslText text)
{
    if (!template_has_expressions(text.text))
        return text.text && *text.text ? g_strdup(text.text) : NULL;
    g_autoptr(JslResolved) resolved = jsl_resolve(scope, text);
    return *resolved->text ? g_steal_pointer(&resolved->text) : NULL;
}

static void drop_overridden(JslScope *scope)
{
    size_t count = 0;
    g_autofree JslResolved **all = (JslResolved **)g_ptr_array_steal(scope->properties, &count);
    for (size_t i = 0; i < count; i++) {
        if (all[i]->unknown_name || all[i]->too_long || g_hash_table_lookup(scope->by_name, all[i]->name) == all[i])
            g_ptr_array_add(scope->properties, all[i]);
        else
            jsl_resolved_free(all[i]);
    }
}

/* Takes a scope whose surroundings are filled in. */
static JslScope *scope_open(JslScope surroundings, const GPtrArray *properties)
{
    JslScope *scope = g_memdup2(&surroundings, sizeof surroundings);
    scope->properties = g_ptr_array_new_full(properties->len, (GDestroyNotify)jsl_resolved_free);
    scope->by_name = g_hash_table_new(g_str_hash, g_str_equal);
    size_t room = MAX_SUBSTITUTED_SIZE;
    FOR_EACH (JslProperty, property, properties) {
        g_autoptr(JslResolved) name = resolve_within(scope, property->name, &room);
        JslResolved *value = resolve_within(scope, property->value, &room);
        value->name = g_steal_pointer(&name->text);
        value->unknown_name = name->unknown;
        value->too_long |= name->too_long;
        g_ptr_array_add(scope->properties, value);
        if (name->unknown)
            scope->has_unknown_name = true;
        else
            g_hash_table_replace(scope->by_name, value->name, value);
    }
    drop_overridden(scope);
    return scope;
}

JslScope *jsl_scope_new(const JslJob *job, const JslBindings *bindings)
{
    return scope_open((JslScope){.job = job, .bindings = *bindings}, job->properties);
}

/* Takes the plan, which may be NULL. */
static JslScope *enter(const JslScope *outer, const GPtrArray *properties, GHashTable *plan)
{
    return scope_open((JslScope){.outer = outer, .job = outer->job, .bindings = outer->bindings, .plan = plan},
                      properties);
}

JslScope *jsl_scope_enter(const JslScope *outer, const GPtrArray *properties)
{
    return enter(outer, properties, outer->plan ? g_hash_table_ref(outer->plan) : NULL);
}

static const JslPlanEntry *find_entry(const JslPartition *plan, uint32_t partition, const JslScope *step_scope)
{
    const JslPlanEntry *numbered = g_hash_table_lookup(plan->by_number, GUINT_TO_POINTER(partition));
    if (numbered)
        return numbered;
    FOR_EACH (JslPlanEntry, entry, plan->computed) {
        g_autofree char *number = jsl_resolve_text(step_scope, entry->partition);
        if (number && g_ascii_string_to_signed(g_strstrip(number), 10, partition, partition, NULL, NULL))
            return entry;
    }
    return NULL;
}

static void add_static_entry(GHashTable *plan, const JslScope *job_scope, const JslElement *step, uint32_t partition)
{
    g_autoptr(JslScope) step_scope = jsl_scope_enter(job_scope, step->properties);
    const JslPlanEntry *entry = find_entry(step->partition, partition, step_scope);
    if (!entry)
        return;
    g_autoptr(JslScope) entry_scope = jsl_scope_enter(step_scope, entry->properties);
    size_t count = 0;
    g_autofree JslResolved **properties = (JslResolved **)g_ptr_array_steal(entry_scope->properties, &count);
    for (size_t i = 0; i < count; i++)
        g_hash_table_replace(plan, properties[i]->name, properties[i]);
}

static void add_mapped_property(GHashTable *plan, const Pair *pair)
{
    JslResolved *property = resolved_new(0);
    property->name = g_strdup(pair->name);
    property->text = g_strdup(pair->value);
    g_array_append_vals(property->spans, &(JslSpan){JSL_DATA, 0, strlen(pair->value)}, 1);
    g_hash_table_replace(plan, property->name, property);
}

JslScope *jsl_scope_enter_partition(const JslScope *job_scope, const JslElement *step, uint32_t partition,
                                    Pair *const *mapped, size_t count)
{
    GHashTable *plan = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)jsl_resolved_free);
    if (step->partition && step->partition->entries->len > 0)
        add_static_entry(plan, job_scope, step, partition);
    for (size_t i = 0; i < count; i++)
        add_mapped_property(plan, mapped[i]);
    return enter(job_scope, step->properties, plan);
}

void jsl_scope_free(JslScope *scope)
{
    if (!scope)
        return;
    g_hash_table_unref(scope->by_name);
    g_ptr_array_unref(scope->properties);
    g_clear_pointer(&scope->plan, g_hash_table_unref);
    g_free(scope);
}

const JslJob *jsl_scope_job(const JslScope *scope)
{
    return scope->job;
}

void jsl_scope_check(const JslScope *scope, JslFaults *faults)
{
    FOR_EACH (JslResolved, property, scope->properties) {
        if (property->too_long) {
            jsl_fault(faults, property->line,
                      "with their expressions filled in, these properties take more than %zu MiB",
                      MAX_SUBSTITUTED_SIZE / MEBIBYTE);
            return;
        }
    }
}

const GPtrArray *jsl_scope_properties(const JslScope *scope)
{
    return scope->properties;
}

const JslResolved *jsl_scope_property(const JslScope *scope, const char *name)
{
    const JslResolved *property = g_hash_table_lookup(scope->by_name, name);
    return property && *property->text ? property : NULL;
}
