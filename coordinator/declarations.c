#include "coordinator/declarations.h"

#include "common/collections.h"

bool declarations_suit_host(Step *step, const Report *report, const Worker *worker)
{
    StepRecord *record = step->record;
    for (size_t i = 0; !record->host && i < report->n_declarations; i++) {
        if (report->declarations[i]->kind == DECLARATION__KIND__LOCAL_TARGET) {
            step->lane.host = step->chores.host = record->host = g_strdup(worker->heartbeat->host);
            core_save(step->execution->core, record);
        }
    }
    return !record->host || g_str_equal(record->host, worker->heartbeat->host);
}

/* The one with the same value, or else any other of that property, or else NULL. Two listeners may share a name. */
static const Declaration *find_in(Declaration *const *known, size_t count, const Declaration *declared)
{
    const Declaration *found = NULL;
    for (size_t i = 0; i < count; i++) {
        if (!g_str_equal(known[i]->property, declared->property))
            continue;
        found = known[i];
        if (g_str_equal(found->value, declared->value))
            break;
    }
    return found;
}

static const Declaration *find_known(const Partition *partition, const Declaration *declared)
{
    const PartitionRecord *own = partition->record;
    const StepRecord *shared = partition->step->record;
    const Declaration *found = find_in(own->declarations, own->n_declarations, declared);
    return found ? found : find_in(shared->declarations, shared->n_declarations, declared);
}

static bool is_known(const Partition *partition, const Declaration *declared)
{
    const Declaration *known = find_known(partition, declared);
    return known && g_str_equal(known->value, declared->value);
}

static char *find_other_holder(const Step *step, const Declaration *declared)
{
    const Step *holder = declared->kind == DECLARATION__KIND__OUTPUT_FILE
                             ? g_hash_table_lookup(step->execution->core->outputs, declared->value)
                             : NULL;
    if (holder && holder != step)
        return g_strdup_printf("\"%s\" is being written by step \"%s\" of execution %" G_GUINT64_FORMAT,
                               declared->value, holder->record->info->step_name, holder->record->execution_id);
    return NULL;
}

char *declarations_object_to_resuming(const Step *step, const Step *earlier)
{
    char *objection = NULL;
    for (size_t i = 0; !objection && i < earlier->record->n_declarations; i++)
        objection = find_other_holder(step, earlier->record->declarations[i]);
    FOR_EACH (const Partition, partition, earlier->partitions)
        for (size_t i = 0; !objection && i < partition->record->n_declarations; i++)
            objection = find_other_holder(step, partition->record->declarations[i]);
    return objection;
}

static char *find_objection(const Partition *partition, const Declaration *declared)
{
    const Declaration *known = find_known(partition, declared);
    if (known && !is_known(partition, declared))
        return g_strdup_printf(
            "the property %s is \"%s\" on worker %s, but was \"%s\" when this step ran on worker %s\n"
            "hint: Every attempt of a step must read and write the same. Make them agree; or remove "
            "what was written, and launch with --new.",
            declared->property, declared->value, partition->work.worker->name, known->value, known->worker);
    return find_other_holder(partition->step, declared);
}

static void hold(Step *step, Declaration *const *declarations, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (declarations[i]->kind == DECLARATION__KIND__OUTPUT_FILE)
            g_hash_table_insert(step->execution->core->outputs, g_strdup(declarations[i]->value), step);
}

/* What was staged for it would never be published. */
static char *find_dropped_output(Declaration *const *known, size_t count, const Report *report)
{
    for (size_t i = 0; i < count; i++)
        if (known[i]->kind == DECLARATION__KIND__OUTPUT_FILE &&
            !find_in(report->declarations, report->n_declarations, known[i]))
            return g_strdup_printf("the step has committed output for \"%s\", but no longer has the property %s\n"
                                   "hint: Put it back; or remove what was written, and launch with --new.",
                                   known[i]->value, known[i]->property);
    return NULL;
}

char *declarations_accept(Partition *partition, const Report *report)
{
    PartitionRecord *record = partition->record;
    Step *step = partition->step;
    if (record->share->checkpoint && record->writer_kind != report->writer_kind)
        return g_strdup("the step has committed chunks with another kind of writer\n"
                        "hint: Put the writer back; or remove what was written, and launch with --new.");
    char *objection = find_dropped_output(step->record->declarations, step->record->n_declarations, report);
    if (!objection)
        objection = find_dropped_output(record->declarations, record->n_declarations, report);
    for (size_t i = 0; !objection && i < report->n_declarations; i++)
        objection = find_objection(partition, report->declarations[i]);
    if (objection)
        return objection;
    for (size_t i = 0; i < report->n_declarations; i++) {
        if (is_known(partition, report->declarations[i]))
            continue;
        Declaration *declared = message_copy(report->declarations[i]);
        set_string(&declared->worker, partition->work.worker->name);
        if (declared->per_partition) {
            APPEND(record, declarations, declared);
        } else {
            APPEND(step->record, declarations, declared);
            core_save(step->execution->core, step->record);
        }
    }
    hold(step, report->declarations, report->n_declarations);
    return NULL;
}

void declarations_hold_stored(Step *step)
{
    hold(step, step->record->declarations, step->record->n_declarations);
    FOR_EACH (const Partition, partition, step->partitions)
        hold(step, partition->record->declarations, partition->record->n_declarations);
}

static gboolean is_held_by(void *file, void *holder, void *step)
{
    return holder == step;
}

void declarations_release(Step *step)
{
    g_hash_table_foreach_remove(step->execution->core->outputs, is_held_by, step);
}
