#include "coordinator/overview.h"

#include "common/collections.h"
#include "coordinator/execution.h"
#include "coordinator/workers.h"

enum { LONGEST_QUEUE_SHOWN = 200 };

static void count_workers(const Core *core, Overview *overview)
{
    FOR_EACH (const Worker, worker, core->scheduler.workers) {
        overview->workers += worker_is_shown(worker);
        overview->slots += worker_is_shown(worker) ? worker->heartbeat->slots : 0;
        overview->tasks_running += worker->busy;
    }
}

/* A chore takes no slot, but it waits only while there is no worker at all, and so is a reason to start one. */
static void count_queued(const Core *core, Overview *overview)
{
    for (LaneKind kind = LANE_SLOT; kind <= LANE_CHORE; kind++)
        for (const GList *link = core->scheduler.lanes[kind].head; link; link = link->next)
            overview->tasks_queued += lane_startable(link->data);
}

static QueueEntry *add_entry(Overview *overview, const Execution *execution, char *taken_reason)
{
    QueueEntry *entry = message_new(&queue_entry__descriptor);
    entry->execution_id = execution_id(execution);
    entry->job_name = g_strdup(execution->record->info->job_name);
    entry->create_time = execution->record->info->create_time;
    entry->waiting_for = taken_reason;
    APPEND(overview, queue, entry);
    return entry;
}

static gboolean add_if_waiting(void *id, void *value, void *data)
{
    const Execution *execution = value;
    Overview *overview = data;
    char *reason = execution->admitted ? NULL : execution_describe_wait(execution);
    if (reason)
        add_entry(overview, execution, reason);
    FOR_EACH (const Step, step, execution->active) {
        if (!lane_startable(&step->lane))
            continue;
        QueueEntry *entry = add_entry(overview, execution, lane_describe_wait(&step->lane));
        entry->step_name = g_strdup(step->record->info->step_name);
        entry->tasks = lane_startable(&step->lane);
    }
    return overview->n_queue >= LONGEST_QUEUE_SHOWN;
}

void overview_fill(const Core *core, Overview *overview)
{
    count_workers(core, overview);
    count_queued(core, overview);
    g_tree_foreach(core->executions, add_if_waiting, overview);
}
