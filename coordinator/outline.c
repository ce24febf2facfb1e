#include "coordinator/outline.h"

#include "common/collections.h"
#include "common/mask.h"
#include "jsl/graph.h"

static char *masked(const char *text)
{
    return text ? mask_text(text, NULL) : NULL;
}

static ParameterOutline *outline_parameter(const JslParameter *declared)
{
    ParameterOutline *parameter = message_new(&parameter_outline__descriptor);
    parameter->name = g_strdup(declared->name);
    parameter->type = g_strdup(jsl_parameter_type_names[declared->type]);
    parameter->is_required = declared->required;
    parameter->is_identifying = declared->identifying && !declared->secret;
    parameter->is_secret = declared->secret;
    parameter->default_value = masked(declared->secret && declared->fallback ? MASK : declared->fallback);
    parameter->pattern = masked(declared->pattern);
    parameter->description = masked(declared->description);
    return parameter;
}

static void add_artifact(ElementOutline *outline, const JslArtifact *artifact)
{
    if (artifact)
        APPEND(outline, artifacts, g_strdup(artifact->ref.text ? artifact->ref.text : "(script)"));
}

static TransitionOutline *add_transition(ElementOutline *outline, JslTransitionKind kind, const char *on,
                                         const char *to)
{
    TransitionOutline *transition = message_new(&transition_outline__descriptor);
    transition->kind = g_strdup(jsl_transition_names[kind]);
    transition->on = masked(on);
    transition->to = g_strdup(to);
    APPEND(outline, transitions, transition);
    return transition;
}

static ElementOutline *outline_element(const JslElement *element)
{
    ElementOutline *outline = message_new(&element_outline__descriptor);
    outline->id = g_strdup(element->id);
    outline->kind = g_strdup(jsl_element_names[element->kind]);
    outline->parent = element->parent ? g_strdup(element->parent->id) : NULL;
    outline->partitioned = element->partition != NULL;
    add_artifact(outline, element->decider);
    add_artifact(outline, element->batchlet);
    if (element->chunk) {
        add_artifact(outline, element->chunk->reader);
        add_artifact(outline, element->chunk->processor);
        add_artifact(outline, element->chunk->writer);
    }
    FOR_EACH (const JslTransition, transition, element->transitions) {
        TransitionOutline *added = add_transition(outline, transition->kind, transition->on.text, transition->to.text);
        added->restart = g_strdup(transition->restart.text);
    }
    if (element->next.text)
        add_transition(outline, JSL_NEXT, NULL, element->next.text);
    return outline;
}

void outline_add(const JslJob *job, Response *response)
{
    JobOutline *outline = response->outline = message_new(&job_outline__descriptor);
    outline->job_name = g_strdup(job->id);
    outline->declares_parameters = job->declares_parameters;
    FOR_EACH (const JslParameter, declared, job->parameters)
        APPEND(outline, parameters, outline_parameter(declared));
    FOR_EACH (const JslElement, element, job->all_elements)
        APPEND(outline, elements, outline_element(element));
    response->graph_text = jsl_graph_text(job);
    response->graph_dot = jsl_graph_dot(job);
    mask_field(&response->graph_text, NULL);
    mask_field(&response->graph_dot, NULL);
}
