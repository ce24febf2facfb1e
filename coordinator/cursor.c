#include "coordinator/cursor.h"

#include "common/mask.h"
#include "coordinator/persistent.h"
#include "coordinator/walk.h"

Cursor *cursor_of(const Execution *execution, const char *flow)
{
    return g_hash_table_lookup(execution->cursors, flow);
}

const JslElement *element_named(const Execution *execution, const char *id)
{
    return id ? g_hash_table_lookup(execution->job->by_id, id) : NULL;
}

const JslElement *cursor_element(const Cursor *cursor)
{
    return element_named(cursor->execution, cursor->record->element);
}

void cursor_enter(Cursor *cursor, CursorRecord__Phase phase)
{
    cursor->record->phase = phase;
    core_save(cursor->execution->core, cursor->record);
    core_later(cursor->execution->core, walk_advance, cursor);
}

void cursor_go_to(Cursor *cursor, const JslElement *element)
{
    set_string(&cursor->record->element, element->id);
    cursor_enter(cursor, PHASE(ARRIVING));
}

/* The cursor of the split that a flow's cursor belongs to. */
static Cursor *parent_of(const Cursor *cursor)
{
    const JslElement *flow = element_named(cursor->execution, cursor->record->flow)->parent->parent;
    while (flow && !(flow->parent && flow->parent->kind == JSL_SPLIT))
        flow = flow->parent;
    return cursor_of(cursor->execution, flow ? flow->id : "");
}

void cursor_finish(Cursor *cursor, CursorRecord__Ending ending)
{
    cursor->record->ending = ending;
    bool root = !*cursor->record->flow;
    cursor_enter(cursor, root ? PHASE(AFTER_JOB) : PHASE(ENDED));
    if (!root)
        core_later(cursor->execution->core, walk_advance, parent_of(cursor));
}

void cursor_fail(Cursor *cursor, int line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    mask_field(&message, cursor->execution->inputs);
    message_replace((void **)&cursor->record->error,
                    fault_new("batch.job", "%s:%d: %s", cursor->execution->job->file, line, message));
    cursor_finish(cursor, ENDING(FAIL));
}

void cursor_lend_persistent_data(Cursor *cursor)
{
    Binary shared = cursor->execution->record->job_persistent;
    set_binary(&cursor->record->scopes->job_persistent, shared.data, shared.len);
}

void cursor_take_job_scope(Cursor *cursor, const Scopes *from)
{
    Execution *execution = cursor->execution;
    Scopes *scopes = cursor->record->scopes;
    set_string(&scopes->job_exit_status, from->job_exit_status);
    set_binary(&scopes->job_transient, from->job_transient.data, from->job_transient.len);
    if (persistent_merge(&execution->record->job_persistent, scopes->job_persistent, from->job_persistent))
        core_save(execution->core, execution->record);
}
