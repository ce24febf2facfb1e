/* Builds the model of job.h from a document's tree. */
#include "jsl/job.h"

#include <libxml/tree.h>
#include <string.h>

#include "common/collections.h"
#include "common/limits.h"
#include "jsl/grammar.h"
#include "jsl/template.h"

/* The model lends its strings from the tree, which lives in the job's arena. */
typedef struct {
    JslJob *job;
    JslFaults *faults;
    GHashTable *parameter_names; /* of the job's used_parameters */
} Builder;

#define NEW(builder, Type) ((Type *)memset(ARENA_NEW(&(builder)->job->arena, Type, 1), 0, sizeof(Type)))

static GPtrArray *array_new(Builder *builder)
{
    GPtrArray *array = g_ptr_array_new();
    g_ptr_array_add(builder->job->arrays, array);
    return array;
}

static GHashTable *table_take(Builder *builder, GHashTable *table)
{
    g_ptr_array_add(builder->job->tables, table);
    return table;
}

/* -1 if the name is not among them. */
static int index_of(const char *const *names, const char *name)
{
    for (int i = 0; names[i]; i++)
        if (g_str_equal(names[i], name))
            return i;
    return -1;
}

/* An absent element reads as an empty one. */
static const XmlNode *child_or_empty(const XmlNode *node, const char *name)
{
    static const XmlNode empty;
    const XmlNode *child = xml_child(node, name);
    return child ? child : &empty;
}

static void note_parameter_use(Builder *builder, Slice name, int line)
{
    g_autofree char *text = slice_copy(name);
    if (builder->job->used_parameters->len == MAX_PARAMETERS || g_hash_table_contains(builder->parameter_names, text))
        return;
    JslText *use = NEW(builder, JslText);
    *use = (JslText){text, line};
    g_ptr_array_add(builder->job->used_parameters, use);
    g_hash_table_add(builder->parameter_names, g_steal_pointer(&text));
}

static bool scan_template(Builder *builder, Slice *rest, int line, GError **error)
{
    while (rest->start < rest->end) {
        Piece piece;
        if (!template_next(rest, &piece, error))
            return false;
        if (piece.kind == JOB_PROPERTIES)
            g_hash_table_add(builder->job->used_properties, slice_copy(piece.name));
        else if (piece.kind == JOB_PARAMETERS)
            note_parameter_use(builder, piece.name, line);
        scan_template(builder, &piece.fallback, line, NULL);
    }
    return true;
}

static JslText read_template(Builder *builder, char *text, int line)
{
    g_autoptr(GError) error = NULL;
    Slice rest = slice_of(text);
    if (!scan_template(builder, &rest, line, &error)) {
        int fault_line = line;
        for (const char *at = text; at < rest.start; at++)
            fault_line += *at == '\n';
        jsl_fault(builder->faults, fault_line, "%s", error->message);
    }
    return (JslText){text, line};
}

static JslText read_attribute(Builder *builder, const XmlNode *node, const char *name)
{
    const XmlAttribute *attribute = xml_attribute(node, name);
    return attribute ? read_template(builder, attribute->value, attribute->line) : (JslText){.line = node->line};
}

static GPtrArray *read_property_list(Builder *builder, const XmlNode *list)
{
    GPtrArray *properties = array_new(builder);
    FOR_EACH_CHILD (node, list) {
        JslProperty *property = NEW(builder, JslProperty);
        property->name = read_attribute(builder, node, "name");
        property->value = read_attribute(builder, node, "value");
        if (!property->value.text && node->text)
            property->value = read_template(builder, node->text, node->text_line);
        if (property->name.text)
            g_ptr_array_add(properties, property);
    }
    return properties;
}

static GPtrArray *read_properties(Builder *builder, const XmlNode *owner)
{
    return read_property_list(builder, child_or_empty(owner, "properties"));
}

static JslArtifact *read_artifact(Builder *builder, const XmlNode *node)
{
    if (!node)
        return NULL;
    JslArtifact *artifact = NEW(builder, JslArtifact);
    artifact->element = node->name;
    artifact->line = node->line;
    artifact->ref = read_attribute(builder, node, "ref");
    artifact->properties = read_properties(builder, node);
    const XmlNode *script = xml_child(node, "script");
    if (script)
        artifact->script = (JslText){script->text ? script->text : "", script->text_line};
    return artifact;
}

static GPtrArray *read_artifacts(Builder *builder, const XmlNode *list, const char *name)
{
    GPtrArray *artifacts = array_new(builder);
    FOR_EACH_CHILD (node, list)
        if (g_str_equal(node->name, name))
            g_ptr_array_add(artifacts, read_artifact(builder, node));
    return artifacts;
}

static JslErrorClasses read_classes(Builder *builder, const XmlNode *chunk, const char *name)
{
    JslErrorClasses classes = {array_new(builder), array_new(builder)};
    FOR_EACH_CHILD (node, child_or_empty(chunk, name)) {
        JslText *error_class = NEW(builder, JslText);
        *error_class = read_attribute(builder, node, "class");
        g_ptr_array_add(g_str_equal(node->name, "include") ? classes.includes : classes.excludes, error_class);
    }
    return classes;
}

static JslChunk *read_chunk(Builder *builder, const XmlNode *node)
{
    if (!node)
        return NULL;
    JslChunk *chunk = NEW(builder, JslChunk);
    chunk->line = node->line;
    chunk->checkpoint_policy = read_attribute(builder, node, "checkpoint-policy");
    chunk->item_count = read_attribute(builder, node, "item-count");
    chunk->time_limit = read_attribute(builder, node, "time-limit");
    chunk->skip_limit = read_attribute(builder, node, "skip-limit");
    chunk->retry_limit = read_attribute(builder, node, "retry-limit");
    chunk->properties = read_properties(builder, node);
    chunk->reader = read_artifact(builder, xml_child(node, "reader"));
    chunk->processor = read_artifact(builder, xml_child(node, "processor"));
    chunk->writer = read_artifact(builder, xml_child(node, "writer"));
    chunk->algorithm = read_artifact(builder, xml_child(node, "checkpoint-algorithm"));
    chunk->skippable = read_classes(builder, node, "skippable-exception-classes");
    chunk->retryable = read_classes(builder, node, "retryable-exception-classes");
    chunk->no_rollback = read_classes(builder, node, "no-rollback-exception-classes");
    return chunk;
}

static void read_plan_entry(Builder *builder, const XmlNode *node, JslPartition *partition)
{
    JslPlanEntry *entry = NEW(builder, JslPlanEntry);
    entry->partition = read_attribute(builder, node, "partition");
    if (!entry->partition.text) {
        g_autofree char *position = g_strdup_printf("%u", partition->entries->len);
        entry->partition.text = arena_copy(&builder->job->arena, position, strlen(position));
    }
    entry->properties = read_property_list(builder, node);
    g_ptr_array_add(partition->entries, entry);
    guint64 number = 0;
    if (g_ascii_string_to_unsigned(entry->partition.text, 10, 0, MAX_PARTITIONS, &number, NULL))
        g_hash_table_insert(partition->by_number, GUINT_TO_POINTER(number), entry);
    else
        g_ptr_array_add(partition->computed, entry);
}

static JslPartition *read_partition(Builder *builder, const XmlNode *node)
{
    if (!node)
        return NULL;
    JslPartition *partition = NEW(builder, JslPartition);
    const XmlNode *plan = child_or_empty(node, "plan");
    partition->partitions = read_attribute(builder, plan, "partitions");
    partition->threads = read_attribute(builder, plan, "threads");
    partition->entries = array_new(builder);
    partition->computed = array_new(builder);
    partition->by_number = table_take(builder, g_hash_table_new(NULL, NULL));
    FOR_EACH_CHILD (entry, plan)
        read_plan_entry(builder, entry, partition);
    partition->mapper = read_artifact(builder, xml_child(node, "mapper"));
    partition->collector = read_artifact(builder, xml_child(node, "collector"));
    partition->analyzer = read_artifact(builder, xml_child(node, "analyzer"));
    partition->reducer = read_artifact(builder, xml_child(node, "reducer"));
    return partition;
}

static GPtrArray *read_transitions(Builder *builder, const XmlNode *owner)
{
    GPtrArray *transitions = array_new(builder);
    FOR_EACH_CHILD (node, owner) {
        int kind = index_of(jsl_transition_names, node->name);
        if (kind < 0)
            continue;
        JslTransition *transition = NEW(builder, JslTransition);
        transition->kind = (JslTransitionKind)kind;
        transition->line = node->line;
        transition->on = read_attribute(builder, node, "on");
        transition->to = read_attribute(builder, node, "to");
        transition->exit_status = read_attribute(builder, node, "exit-status");
        transition->restart = read_attribute(builder, node, "restart");
        g_ptr_array_add(transitions, transition);
    }
    return transitions;
}

static char *read_id(Builder *builder, const XmlNode *node)
{
    const XmlAttribute *id = xml_attribute(node, "id");
    if (!id)
        return "";
    const JslJob *job = builder->job;
    const JslElement *holder = g_hash_table_lookup(job->by_id, id->value);
    if (xmlValidateNCName((const xmlChar *)id->value, false) != 0)
        jsl_fault(builder->faults, id->line,
                  "\"%s\" cannot be an id\nhint: An id starts with a letter or \"_\", and goes on with those, digits, "
                  "\"-\" and \".\". It cannot hold an expression.",
                  id->value);
    else if (holder || g_strcmp0(id->value, job->id) == 0)
        jsl_fault(builder->faults, id->line, "the id \"%s\" is already that of the %s at line %d%s", id->value,
                  holder ? jsl_element_names[holder->kind] : "job", holder ? holder->line : job->line,
                  holder ? "" : "\nhint: A job and its steps share one set of ids. Rename either.");
    return id->value;
}

static GPtrArray *read_elements(Builder *builder, const XmlNode *owner, JslElement *parent);

static JslElement *read_element(Builder *builder, const XmlNode *node, JslElementKind kind, JslElement *parent)
{
    JslElement *element = NEW(builder, JslElement);
    element->kind = kind;
    element->id = read_id(builder, node);
    element->line = node->line;
    element->parent = parent;
    if (!g_hash_table_contains(builder->job->by_id, element->id))
        g_hash_table_insert(builder->job->by_id, element->id, element);
    g_ptr_array_add(builder->job->all_elements, element);

    element->next = read_attribute(builder, node, "next");
    element->transitions = read_transitions(builder, node);
    element->children = read_elements(builder, node, element);
    element->start_limit = read_attribute(builder, node, "start-limit");
    element->allow_start_if_complete = read_attribute(builder, node, "allow-start-if-complete");
    element->listeners = read_artifacts(builder, child_or_empty(node, "listeners"), "listener");
    element->batchlet = read_artifact(builder, xml_child(node, "batchlet"));
    element->chunk = read_chunk(builder, xml_child(node, "chunk"));
    element->partition = read_partition(builder, xml_child(node, "partition"));
    element->decider = kind == JSL_DECISION ? read_artifact(builder, node) : NULL;
    element->properties = element->decider ? array_new(builder) : read_properties(builder, node);
    return element;
}

static GPtrArray *read_elements(Builder *builder, const XmlNode *owner, JslElement *parent)
{
    GPtrArray *elements = array_new(builder);
    FOR_EACH_CHILD (node, owner) {
        int kind = index_of(jsl_element_names, node->name);
        if (kind >= 0)
            g_ptr_array_add(elements, read_element(builder, node, (JslElementKind)kind, parent));
    }
    return elements;
}

static bool read_switch(Builder *builder, const XmlNode *node, const char *name, bool fallback)
{
    const XmlAttribute *given = xml_attribute(node, name);
    if (!given)
        return fallback;
    bool on = g_ascii_strcasecmp(given->value, "true") == 0;
    if (!on && g_ascii_strcasecmp(given->value, "false") != 0)
        jsl_fault(builder->faults, given->line, "%s must be true or false, not \"%s\"", name, given->value);
    return on;
}

static JslParameterType read_parameter_type(Builder *builder, const XmlNode *node)
{
    const XmlAttribute *given = xml_attribute(node, "type");
    int type = given ? index_of(jsl_parameter_type_names, given->value) : JSL_TEXT;
    if (type >= 0)
        return (JslParameterType)type;
    g_autofree char *hint = jsl_hint_choices(given->value, jsl_parameter_type_names, "The types are");
    jsl_fault(builder->faults, given->line, "a parameter cannot have the type \"%s\"%s", given->value, hint);
    return JSL_TEXT;
}

static void read_parameter(Builder *builder, const XmlNode *node)
{
    JslParameter *parameter = NEW(builder, JslParameter);
    parameter->name = xml_value(node, "name");
    parameter->line = node->line;
    parameter->type = read_parameter_type(builder, node);
    parameter->fallback = xml_value(node, "default");
    parameter->pattern = xml_value(node, "pattern");
    parameter->description = xml_value(node, "description");
    parameter->required = read_switch(builder, node, "required", false);
    parameter->secret = read_switch(builder, node, "secret", false);
    parameter->identifying = read_switch(builder, node, "identifying", !parameter->secret);
    if (!parameter->name)
        return;
    if (!*parameter->name || strchr(parameter->name, '='))
        jsl_fault(builder->faults, node->line, "\"%s\" cannot be a parameter's name", parameter->name);
    if (parameter->secret && parameter->identifying)
        jsl_fault(builder->faults, node->line, "the parameter \"%s\" is secret, so it cannot identify an instance",
                  parameter->name);
    if (template_has_expressions(parameter->fallback))
        jsl_fault(builder->faults, node->line,
                  "the default of the parameter \"%s\" cannot hold an expression\nhint: Give the default where it is "
                  "used, as in #{jobParameters['%s']}?:...;",
                  parameter->name, parameter->name);
    FOR_EACH (JslParameter, earlier, builder->job->parameters)
        if (g_str_equal(earlier->name, parameter->name)) {
            jsl_fault(builder->faults, node->line, "the parameter \"%s\" is already declared at line %d",
                      parameter->name, earlier->line);
            return;
        }
    g_ptr_array_add(builder->job->parameters, parameter);
}

static void read_parameters(Builder *builder, const XmlNode *root)
{
    JslJob *job = builder->job;
    const XmlNode *list = child_or_empty(root, "parameters");
    job->declares_parameters = list->name;
    job->validators = read_artifacts(builder, list, "validator");
    job->parameters = array_new(builder);
    FOR_EACH_CHILD (node, list) {
        if (!g_str_equal(node->name, "parameter"))
            continue;
        if (job->parameters->len == MAX_PARAMETERS) {
            jsl_fault(builder->faults, node->line, "a job can have at most %d parameters", MAX_PARAMETERS);
            return;
        }
        read_parameter(builder, node);
    }
}

JslJob *jsl_read(const char *xml, size_t size, JslFaults *faults)
{
    g_autoptr(JslJob) job = g_new0(JslJob, 1);
    job->arrays = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    job->tables = g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref);
    job->file = arena_copy(&job->arena, faults->file, strlen(faults->file));
    const XmlNode *root = xml_read(&job->arena, job->file, xml, size, faults);
    if (!root || !grammar_check(root, faults))
        return NULL;

    Builder builder = {.job = job, .faults = faults};
    builder.parameter_names = table_take(&builder, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL));
    job->used_parameters = array_new(&builder);
    job->by_id = table_take(&builder, g_hash_table_new(g_str_hash, g_str_equal));
    job->used_properties = table_take(&builder, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL));
    job->all_elements = array_new(&builder);
    job->line = root->line;
    job->id = read_id(&builder, root);
    job->restartable = read_attribute(&builder, root, "restartable");
    read_parameters(&builder, root);
    job->properties = read_properties(&builder, root);
    job->listeners = read_artifacts(&builder, child_or_empty(root, "listeners"), "listener");
    job->elements = read_elements(&builder, root, NULL);
    return g_steal_pointer(&job);
}

JslJob *jsl_parse(const char *file, const char *xml, size_t size, GError **error)
{
    g_auto(JslFaults) faults = {.file = file};
    g_autoptr(JslJob) job = jsl_read(xml, size, &faults);
    return jsl_faults_none(&faults, error) ? g_steal_pointer(&job) : NULL;
}
