#include "jsl/check_flow.h"

#include "common/collections.h"

typedef struct {
    const JslJob *job;
    const JslScope *job_scope;
    JslFaults *faults;
    GHashTable *successors; /* of the elements whose `next` attribute is known and sound */
} FlowCheck;

static const char *kind_of(const JslElement *element)
{
    return jsl_element_names[element->kind];
}

static bool is_branch(const JslElement *element)
{
    return element->parent && element->parent->kind == JSL_SPLIT;
}

static char *describe_level(const JslJob *job, const JslElement *owner)
{
    return g_strdup_printf("%s \"%s\"", owner ? kind_of(owner) : "job", owner ? owner->id : job->id);
}

static char *hint_targets(const FlowCheck *check, const char *typed, const GPtrArray *candidates)
{
    if (!jsl_faults_are_few(check->faults))
        return g_strdup("");
    g_autofree const char **ids = g_new0(const char *, candidates->len + 1);
    FOR_EACH (JslElement, candidate, candidates)
        ids[candidate_index] = candidate->id;
    return jsl_hint_choices(typed, ids, "The ids at that level are");
}

/* NULL if it is not known yet, or a fault. */
static const JslElement *find_target(const FlowCheck *check, const JslElement *from, const JslResolved *id)
{
    if (id->unknown)
        return NULL;
    const JslElement *target = g_hash_table_lookup(check->job->by_id, id->text);
    if (is_branch(from)) {
        jsl_fault(check->faults, id->line,
                  "flow \"%s\" is a branch of split \"%s\", so it cannot continue at \"%s\"\nhint: Give the split a "
                  "next, which is followed when all its flows have ended.",
                  from->id, from->parent->id, id->text);
    } else if (!target) {
        g_autofree char *hint = hint_targets(check, id->text, jsl_siblings(check->job, from));
        jsl_fault(check->faults, id->line, "%s \"%s\" continues at \"%s\", which job \"%s\" does not define%s",
                  kind_of(from), from->id, id->text, check->job->id, hint);
    } else if (target->parent != from->parent) {
        g_autofree char *here = describe_level(check->job, from->parent);
        g_autofree char *there = describe_level(check->job, target->parent);
        jsl_fault(check->faults, id->line,
                  "%s \"%s\" of %s continues at \"%s\", which belongs to %s\nhint: Nothing can jump out of a flow or "
                  "into one. The flow itself can have a next, and be a target.",
                  kind_of(from), from->id, here, id->text, there);
    } else {
        return target;
    }
    return NULL;
}

static void check_restart_position(const FlowCheck *check, const JslResolved *id)
{
    if (id->unknown || !*id->text)
        return;
    const JslElement *target = g_hash_table_lookup(check->job->by_id, id->text);
    if (target && !target->parent && target->kind != JSL_DECISION)
        return;
    g_autofree char *hint = target ? g_strdup("") : hint_targets(check, id->text, check->job->elements);
    jsl_fault(check->faults, id->line,
              "a restart cannot begin at \"%s\", which is no step, flow or split of the job's own level%s", id->text,
              hint);
}

static void check_exits(FlowCheck *check, const JslElement *element)
{
    g_autoptr(JslResolved) next = jsl_resolve(check->job_scope, element->next);
    const JslElement *successor = *next->text ? find_target(check, element, next) : NULL;
    if (successor)
        g_hash_table_insert(check->successors, (void *)element, (void *)successor);
    if (element->transitions->len == 0)
        return;
    g_autoptr(JslScope) scope =
        jsl_scope_enter(check->job_scope, element->decider ? element->decider->properties : element->properties);
    FOR_EACH (JslTransition, transition, element->transitions) {
        g_autoptr(JslResolved) to = jsl_resolve(scope, transition->to);
        g_autoptr(JslResolved) restart = jsl_resolve(scope, transition->restart);
        if (transition->to.text)
            find_target(check, element, to);
        check_restart_position(check, restart);
    }
}

static void check_start(const FlowCheck *check, const JslElement *owner)
{
    const GPtrArray *elements = owner ? owner->children : check->job->elements;
    const JslElement *first = elements->len ? elements->pdata[0] : NULL;
    g_autofree char *level = describe_level(check->job, owner);
    if (!first)
        jsl_fault(check->faults, owner ? owner->line : check->job->line, "%s has nothing to run", level);
    else if (first->kind == JSL_DECISION)
        jsl_fault(check->faults, first->line,
                  "%s begins with decision \"%s\", which has nothing to decide on\nhint: Put a step before it.", level,
                  first->id);
}

/* A loop through transitions may never be taken, so it is left to the coordinator. */
static void check_loops(const FlowCheck *check)
{
    g_autoptr(GHashTable) reached_from = g_hash_table_new(NULL, NULL);
    FOR_EACH (JslElement, start, check->job->all_elements) {
        const JslElement *last = NULL, *at = start;
        while (at && !g_hash_table_contains(reached_from, at)) {
            g_hash_table_insert(reached_from, (void *)at, start);
            last = at;
            at = g_hash_table_lookup(check->successors, at);
        }
        if (last && at && g_hash_table_lookup(reached_from, at) == start)
            jsl_fault(
                check->faults, last->next.line,
                "%s \"%s\" continues at \"%s\", which closes a loop\nhint: Nothing can run twice in one execution.",
                kind_of(last), last->id, at->id);
    }
}

void check_flow(const JslJob *job, const JslScope *job_scope, JslFaults *faults)
{
    g_autoptr(GHashTable) successors = g_hash_table_new(NULL, NULL);
    FlowCheck check = {job, job_scope, faults, successors};
    check_start(&check, NULL);
    FOR_EACH (JslElement, element, job->all_elements) {
        if (element->kind == JSL_FLOW || element->kind == JSL_SPLIT)
            check_start(&check, element);
        check_exits(&check, element);
    }
    check_loops(&check);
}
