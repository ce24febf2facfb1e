#include "coordinator/transition.h"

#include "common/collections.h"
#include "coordinator/cursor.h"

static void pass_up(Cursor *cursor, const char *exit_status)
{
    set_string(&cursor->record->passed_up, exit_status);
    if (exit_status)
        set_string(&cursor->record->scopes->job_exit_status, exit_status);
}

void transition_join(Cursor *cursor)
{
    CursorRecord *record = cursor->record;
    const GPtrArray *flows = cursor_element(cursor)->children;
    const CursorRecord *winner = NULL;
    FOR_EACH (const JslElement, flow, flows) {
        const CursorRecord *child = cursor_of(cursor->execution, flow->id)->record;
        if (child->phase != PHASE(ENDED))
            return;
        if (child->ending > (winner ? winner->ending : ENDING(RAN_OUT)))
            winner = child;
    }
    if (winner) {
        pass_up(cursor, winner->passed_up);
        set_string(&record->restart_at, winner->restart_at);
        SET_MESSAGE(record->error, winner->error);
        cursor_finish(cursor, winner->ending);
        return;
    }
    record->n_last_steps = 0;
    FOR_EACH (const JslElement, flow, flows) {
        const CursorRecord *child = cursor_of(cursor->execution, flow->id)->record;
        for (size_t i = 0; i < child->n_last_steps; i++)
            APPEND(record, last_steps, child->last_steps[i]);
    }
    set_string(&record->exit_status, status_name(STATUS__COMPLETED));
    cursor_enter(cursor, PHASE(LEAVING));
}

static void continue_at(Cursor *cursor, const JslElement *from, const char *id, int line)
{
    const JslElement *target = element_named(cursor->execution, id);
    if (target && target->parent == from->parent && !(from->parent && from->parent->kind == JSL_SPLIT))
        cursor_go_to(cursor, target);
    else
        cursor_fail(cursor, line, "\"%s\" continues at \"%s\", which is not beside it in the job", from->id,
                    id ? id : "");
}

static void follow(Cursor *cursor, const JslElement *element, const JslTransition *transition, const JslScope *scope)
{
    CursorRecord *record = cursor->record;
    if (transition->kind == JSL_NEXT) {
        g_autofree char *to = jsl_resolve_text(scope, transition->to);
        continue_at(cursor, element, to, transition->line);
        return;
    }
    g_autofree char *exit_status = jsl_resolve_text(scope, transition->exit_status);
    pass_up(cursor, exit_status || element->kind != JSL_DECISION ? exit_status : record->exit_status);
    if (transition->kind == JSL_STOP)
        record->restart_at = jsl_resolve_text(scope, transition->restart);
    if (transition->kind != JSL_FAIL)
        cursor_finish(cursor, transition->kind == JSL_STOP ? ENDING(STOP) : ENDING(END));
    else if (record->error)
        cursor_finish(cursor, ENDING(FAIL));
    else
        cursor_fail(cursor, transition->line, "\"%s\" ended with the exit status \"%s\", on which the job fails",
                    element->id, record->exit_status);
}

void transition_leave(Cursor *cursor)
{
    CursorRecord *record = cursor->record;
    const JslElement *element = cursor_element(cursor);
    if (execution_is_stopping(cursor->execution)) {
        cursor_finish(cursor, ENDING(STOP));
        return;
    }
    g_autoptr(JslScope) outer = execution_scope(cursor->execution);
    g_autoptr(JslScope) inner =
        jsl_scope_enter(outer, element->decider ? element->decider->properties : element->properties);
    FOR_EACH (const JslTransition, transition, element->transitions) {
        g_autoptr(JslResolved) on = jsl_resolve(inner, transition->on);
        if (jsl_pattern_matches(on->text, record->exit_status)) {
            follow(cursor, element, transition, inner);
            return;
        }
    }
    g_autofree char *next = jsl_resolve_text(outer, element->next);
    if (record->error) {
        cursor_finish(cursor, ENDING(FAIL));
    } else if (next) {
        continue_at(cursor, element, next, element->next.line);
    } else if (!element->parent || g_str_equal(element->id, record->flow)) {
        cursor_finish(cursor, ENDING(RAN_OUT));
    } else {
        set_string(&record->element, element->parent->id);
        cursor_enter(cursor, PHASE(LEAVING));
    }
}
