#include "worker/executor/instance.h"

#include "common/collections.h"
#include "worker/artifacts/catalog.h"
#include "worker/artifacts/loader.h"
#include "worker/artifacts/lua/script.h"

const JslResolved *instance_property(const Instance *instance, const char *name)
{
    for (guint i = instance->properties->len; i-- > 0;) {
        const JslResolved *property = instance->properties->pdata[i];
        if (g_str_equal(property->name, name))
            return *property->text ? property : NULL;
    }
    return NULL;
}

/* Copies, because a job-scoped instance outlives the scopes of the task that made it. */
static void add_properties(Instance *instance, const JslScope *scope)
{
    FOR_EACH (const JslResolved, property, jsl_scope_properties(scope)) {
        JslResolved *copy = g_memdup2(property, sizeof *property);
        copy->name = g_strdup(property->name);
        copy->text = g_strdup(property->text);
        copy->gap = g_strdup(property->gap);
        copy->spans = g_array_copy(property->spans);
        g_ptr_array_add(instance->properties, copy);
        instance->per_partition |= property->per_partition;
    }
}

static bool check_properties(const Instance *instance, GError **error)
{
    const BatchProperty *table = instance->artifact.properties;
    g_autofree GivenProperty *given = g_new(GivenProperty, instance->properties->len);
    FOR_EACH (const JslResolved, property, instance->properties) {
        given[property_index] = (GivenProperty){property->name, property->text, property->gap};
        if (!property_check(instance->ref, table, &given[property_index], error))
            return false;
    }
    return property_check_required(instance->ref, table, given, instance->properties->len, error);
}

static const BundleRef *find_in_bundle(const Bundle *bundle, const char *ref)
{
    for (size_t i = 0; ref && i < bundle->n_refs; i++)
        if (g_str_equal(bundle->refs[i]->ref, ref))
            return bundle->refs[i];
    return NULL;
}

static bool is_script(const JslArtifact *model, const BundleRef *found)
{
    return model->script.text || (found && g_str_has_suffix(found->path, ".lua"));
}

bool instance_is_script(const Session *session, const JslArtifact *model, const JslScope *scope)
{
    g_autofree char *ref = jsl_resolve_text(scope, model->ref);
    return is_script(model, find_in_bundle(session->bundle, ref));
}

static bool load_script(Instance *instance, const BundleRef *found)
{
    const JslArtifact *model = instance->model;
    ScriptSource source = {.file = instance->session->job->file,
                           .first_line = model->script.line,
                           .element = model->element,
                           .per_item = instance->session->share && instance->session->element->chunk};
    g_autofree char *text = NULL;
    if (model->script.text) {
        source.text = (BatchBytes){model->script.text, strlen(model->script.text)};
    } else {
        g_autofree char *path = g_build_filename(instance->session->files, found->path, NULL);
        g_autoptr(GError) error = NULL;
        if (!g_file_get_contents(path, &text, &source.text.size, &error))
            return batch_fail(instance, "batch.io", "%s", error->message);
        source.file = found->path;
        source.first_line = 1;
        source.text.data = text;
    }
    instance->self = script_load(instance, &source, &instance->artifact);
    return instance->self != NULL;
}

static bool find_compiled(const Session *session, const JslArtifact *model, const char *ref, BatchArtifact *artifact,
                          GError **error)
{
    const BundleRef *found = find_in_bundle(session->bundle, ref);
    bool loaded = found ? loader_find_plugin(session->files, found->path, found->name, ref, artifact, error)
                        : loader_find_builtin(ref, artifact, error);
    return loaded && loader_check_role(artifact, ref, model->element, error);
}

bool instance_would_follow(const Session *session, const JslArtifact *model, const JslScope *scope)
{
    g_autofree char *ref = jsl_resolve_text(scope, model->ref);
    BatchArtifact artifact = {0};
    return !instance_is_script(session, model, scope) && find_compiled(session, model, ref, &artifact, NULL) &&
           artifact.staged && artifact.staged->follow;
}

static bool refuse_at_line(const Instance *instance, GError *error)
{
    g_prefix_error(&error, "%s:%d: ", instance->session->job->file, instance->model->line);
    return raise_error(error);
}

static bool create(Instance *instance, const JslScope *scope, bool inherits)
{
    const BundleRef *found = find_in_bundle(instance->session->bundle, instance->ref);
    bool script = is_script(instance->model, found);
    g_autoptr(GError) error = NULL;
    if (!script && !find_compiled(instance->session, instance->model, instance->ref, &instance->artifact, &error))
        return refuse_at_line(instance, error);

    if (inherits && !instance->artifact.properties)
        add_properties(instance, scope);
    g_autoptr(JslScope) own = jsl_scope_enter(scope, instance->model->properties);
    add_properties(instance, own);
    g_auto(JslFaults) faults = {.file = instance->session->job->file};
    jsl_scope_check(scope, &faults);
    jsl_scope_check(own, &faults);
    if (!jsl_faults_none(&faults, &error))
        return raise_error(error);
    if (script)
        return load_script(instance, found);
    if (instance->artifact.properties && !check_properties(instance, &error))
        return refuse_at_line(instance, error);
    return !instance->artifact.create || (instance->self = instance->artifact.create(instance));
}

static Instance *make(Session *session, const JslArtifact *model, const JslScope *scope, bool inherits)
{
    g_autoptr(Instance) instance = g_new0(Instance, 1);
    g_autoptr(JslResolved) ref = jsl_resolve(scope, model->ref);
    instance->session = session;
    instance->model = model;
    instance->ref = model->script.text ? NULL : g_strdup(ref->text);
    instance->per_partition = ref->per_partition;
    instance->properties = g_ptr_array_new_with_free_func((GDestroyNotify)jsl_resolved_free);
    return create(instance, scope, inherits) ? g_steal_pointer(&instance) : NULL;
}

Instance *instance_new(Session *session, const JslArtifact *model, const JslScope *scope)
{
    return make(session, model, scope, false);
}

Instance *instance_new_in_chunk(Session *session, const JslArtifact *model, const JslScope *step_scope)
{
    g_autoptr(JslScope) scope = jsl_scope_enter(step_scope, session->element->chunk->properties);
    return make(session, model, scope, model != session->element->chunk->algorithm);
}

void instance_free(Instance *instance)
{
    if (!instance)
        return;
    if (instance->keeps_totals)
        instance->session->totals = NULL;
    if (instance->self && instance->artifact.destroy)
        instance->artifact.destroy(instance->self);
    g_ptr_array_unref(instance->properties);
    g_free(instance->ref);
    g_free(instance->output);
    g_free(instance);
}

bool instance_call(Instance *instance, BatchCall *call)
{
    return !instance_handles(instance, call->method) ||
           instance->artifact.methods[call->method](instance->self, instance, call);
}

bool instance_invoke(Instance *instance, BatchMethod method, BatchValue *result)
{
    BatchCall call = {.method = method};
    bool done = instance_call(instance, &call);
    if (result)
        *result = call.result;
    return done;
}
