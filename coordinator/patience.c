#include "coordinator/patience.h"

#include "coordinator/execution.h"

enum { LEAST_CHORE_PATIENCE = 2000, LEAST_HOST_PATIENCE = 60000 };

static bool needs_labels(const Lane *lane)
{
    return lane->labels && *lane->labels;
}

static Millis patience_of(const Core *core, Millis least)
{
    return MAX(least, 2 * core->options.lease);
}

Millis work_stands_until(const Work *work)
{
    const Lane *lane = work->lane;
    const Core *core = lane->execution->core;
    bool out_of_reach = needs_labels(lane) || (lane->host && g_strcmp0(lane->host, core->options.host) != 0);
    return lane->kind == LANE_SLOT && out_of_reach ? work->worker->clock + patience_of(core, LEAST_CHORE_PATIENCE) : 0;
}

static void check_starvation(Core *core, Lane *lane, Millis least_patience)
{
    g_autofree char *need = lane_describe_need(lane);
    if (!need || !lane->starved_since) {
        lane->starved_since = need ? core->now.monotonic : 0;
        return;
    }
    Millis waited = core->now.monotonic - lane->starved_since, patience = patience_of(core, least_patience);
    /* Otherwise, when the last worker freezes, nothing would keep it from committing after its step has ended. */
    lane->stranded = lane->kind == LANE_CHORE && !needs_labels(lane) && waited > patience;
    if (waited > (lane->stranded ? 2 * patience : patience))
        for (guint left = lane->waiting.length; left > 0; left--)
            work_end_unreported(lane->waiting.head->data, REPORT__STATE__FAILED,
                                fault_new("batch.lost", "gave up waiting for %s", need));
}

void patience_tick(Core *core)
{
    for (LaneKind kind = LANE_SLOT; kind < LANE_KINDS; kind++) {
        for (GList *link = core->scheduler.lanes[kind].head, *next = NULL; link; link = next) {
            next = link->next;
            Lane *lane = link->data;
            if (kind != LANE_SLOT || lane->host)
                check_starvation(core, lane, kind == LANE_CHORE ? LEAST_CHORE_PATIENCE : LEAST_HOST_PATIENCE);
        }
    }
}
