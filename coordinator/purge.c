#include "coordinator/purge.h"

#include "coordinator/execution.h"

static bool has_expired(const Core *core, const Dossier *dossier, Millis before)
{
    const ExecutionInfo *last = dossier->histories[dossier->n_histories - 1]->execution->info;
    bool restartable =
        last->restartable && (last->batch_status == STATUS__FAILED || last->batch_status == STATUS__STOPPED);
    return !restartable && !status_is_running(last->batch_status) && !execution_find(core, last->execution_id) &&
           last->last_updated_time <= before;
}

/* The instance's own record stays, less its parameters, so that a finished run is still refused. */
static void purge(Core *core, Dossier *dossier)
{
    PurgeRecord *record = message_new(&purge_record__descriptor);
    message_replace((void **)&record->instance, g_steal_pointer(&dossier->instance));
    record->instance->has_purged = record->instance->purged = true;
    CLEAR_MESSAGES(record->instance->info, parameters);
    for (size_t i = 0; i < dossier->n_histories; i++)
        APPEND(record, launches, g_steal_pointer(&dossier->histories[i]->launch));
    core_save_and_free(core, record);
}

void purge_page(Core *core, Query *query)
{
    Findings *findings = query->findings;
    Response *response = findings->listing;
    Millis before = core->now.wall - (Millis)MIN(query->request->older_than, (uint64_t)core->now.wall);
    for (size_t i = 0; i < findings->n_instances; i++) {
        Dossier *dossier = findings->instances[i];
        /* Ids follow time, so none after this one is old enough. */
        if (dossier->instance->info->create_time > before) {
            response->next_offset = 0;
            return;
        }
        response->next_offset = dossier->instance->info->instance_id;
        if (has_expired(core, dossier, before)) {
            response->purged_instances++;
            response->purged_executions += dossier->n_histories;
            purge(core, dossier);
        }
    }
}
