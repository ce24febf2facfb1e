#include "coordinator/callers.h"

typedef struct {
    Millis forget_at;
    uint64_t request_id; /* an operator's last; 0 for a worker */
} Caller;

void callers_init(Callers *callers, Millis memory)
{
    *callers = (Callers){g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, g_free),
                         .memory = memory};
}

void callers_clear(Callers *callers)
{
    g_hash_table_unref(callers->by_peer);
}

static gboolean is_stale(void *peer, void *caller, void *now)
{
    return ((const Caller *)caller)->forget_at < *(const Millis *)now;
}

void callers_note(Callers *callers, const Arrival *arrival, Millis now)
{
    const Request *request = arrival->request;
    if (request ? !request->patience : !arrival->from_worker->heartbeat)
        return;
    Caller caller = {now + callers->memory + (request ? request->patience : 0), request ? request->id : 0};
    g_hash_table_replace(callers->by_peer, g_bytes_ref(arrival->peer), g_memdup2(&caller, sizeof caller));
    if (now < callers->next_pruning)
        return;
    callers->next_pruning = now + callers->memory;
    g_hash_table_foreach_remove(callers->by_peer, is_stale, &now);
}

static gboolean prompt(void *peer, void *data, void *gate)
{
    const Caller *caller = data;
    Request request = REQUEST__INIT;
    request.id = caller->request_id;
    ToWorker roll_call = TO_WORKER__INIT;
    roll_call.has_roll_call = roll_call.roll_call = true;
    if (request.id)
        gate_refuse(gate, peer, &request, RESPONSE__OUTCOME__UNAVAILABLE, "it has only just taken the lead");
    else
        gate_send_message(gate, peer, &roll_call);
    return true;
}

void callers_prompt(Callers *callers, Gate *gate)
{
    g_hash_table_foreach_remove(callers->by_peer, prompt, gate);
}
