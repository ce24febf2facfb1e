#include "tests/fuzz/shelf.h"

#define NUMBER "%020" G_GUINT64_FORMAT " "
#define IS(name) (((const ProtobufCMessage *)record)->descriptor == &name##_record__descriptor)

struct Shelf {
    Binary bundle;
    GTree *records; /* by keys that sort as the fields in Redis do */
};

static int compare_keys(const void *left, const void *right, void *unused)
{
    return g_strcmp0(left, right);
}

Shelf *shelf_new(Binary bundle)
{
    return g_memdup2(&(Shelf){bundle, g_tree_new_full(compare_keys, NULL, g_free, message_free)}, sizeof(Shelf));
}

void shelf_free(Shelf *shelf)
{
    g_tree_unref(shelf->records);
    g_free(shelf);
}

static char *key_in(uint64_t execution_id, char kind, uint64_t step, uint64_t number, const char *flow)
{
    return g_strdup_printf(NUMBER "%c" NUMBER NUMBER "%s", execution_id, kind, step, number, flow);
}

/* NULL for a record that the core never needs again. What belongs to no execution is kept under execution 0. */
static char *key_of(const void *record)
{
    const CursorRecord *cursor = record;
    const StepRecord *step = record;
    const PartitionRecord *partition = record;
    const NoteRecord *notes = record;
    if (IS(repository))
        return key_in(0, 'r', 0, 0, "");
    if (IS(instance))
        return key_in(0, 'i', ((const InstanceRecord *)record)->info->instance_id, 0, "");
    if (IS(launch))
        return key_in(((const LaunchRecord *)record)->execution_id, 'l', 0, 0, "");
    if (IS(execution))
        return key_in(((const ExecutionRecord *)record)->info->execution_id, 'x', 0, 0, "");
    if (IS(cursor))
        return key_in(cursor->execution_id, 'c', 0, 0, cursor->flow);
    if (IS(step))
        return key_in(step->execution_id, 's', step->info->step_execution_id, 0, "");
    if (IS(partition))
        return key_in(partition->execution_id, 'p', partition->step_execution_id, partition->info->partition, "");
    return IS(note) ? key_in(notes->execution_id, 'n', notes->step_execution_id, notes->first, "") : NULL;
}

void shelf_save(void *shelf, const void *record)
{
    g_autoptr(GBytes) packed = message_pack(record);
    void *copy = message_unpack(((const ProtobufCMessage *)record)->descriptor, g_bytes_get_data(packed, NULL),
                                g_bytes_get_size(packed));
    g_assert_nonnull(copy);
    char *key = key_of(record);
    if (key)
        g_tree_replace(((Shelf *)shelf)->records, key, copy);
    else
        message_free(copy);
}

static void *find_record(const Shelf *shelf, uint64_t execution_id, char kind, uint64_t number)
{
    g_autofree char *key = key_in(execution_id, kind, number, 0, "");
    return message_copy(g_tree_lookup(shelf->records, key));
}

static void add_to_history(History *history, const void *record)
{
    if (IS(cursor))
        APPEND(history, cursors, message_copy(record));
    else if (IS(step))
        APPEND(history, steps, message_copy(record));
    else if (IS(partition))
        APPEND(history, partitions, message_copy(record));
    else if (IS(note) && ((const NoteRecord *)record)->n_notes)
        APPEND(history, notes, message_copy(record));
}

static History *find_history(const Shelf *shelf, uint64_t id)
{
    ExecutionRecord *execution = find_record(shelf, id, 'x', 0);
    if (!execution)
        return NULL;
    History *history = message_new(&history__descriptor);
    history->execution = execution;
    history->launch = find_record(shelf, id, 'l', 0);
    g_autofree char *prefix = g_strdup_printf(NUMBER, id);
    for (GTreeNode *node = g_tree_lower_bound(shelf->records, prefix);
         node && g_str_has_prefix(g_tree_node_key(node), prefix); node = g_tree_node_next(node))
        add_to_history(history, g_tree_node_value(node));
    return history;
}

static Dossier *find_dossier(const Shelf *shelf, uint64_t instance_id)
{
    Dossier *dossier = message_new(&dossier__descriptor);
    dossier->instance = find_record(shelf, 0, 'i', instance_id);
    for (size_t i = 0; i < dossier->instance->info->n_execution_ids; i++)
        APPEND(dossier, histories, find_history(shelf, dossier->instance->info->execution_ids[i]));
    set_binary(&dossier->bundle, shelf->bundle.data, shelf->bundle.len);
    return dossier;
}

Findings *shelf_find_running(const Shelf *shelf)
{
    Findings *findings = message_new(&findings__descriptor);
    findings->repository = find_record(shelf, 0, 'r', 0);
    for (uint64_t id = 1; findings->repository && id <= findings->repository->last_execution_id; id++) {
        g_autoptr(ExecutionRecord) record = find_record(shelf, id, 'x', 0);
        if (status_is_running(record->info->batch_status))
            APPEND(findings, running, find_dossier(shelf, record->info->instance_id));
    }
    return findings;
}

static Dossier *find_first_dossier(const Shelf *shelf)
{
    g_autoptr(InstanceRecord) first = find_record(shelf, 0, 'i', 1);
    return first ? find_dossier(shelf, 1) : NULL;
}

Findings *shelf_find(const Shelf *shelf, const Query *query)
{
    Findings *findings = message_new(&findings__descriptor);
    findings->history = find_history(shelf, query->request->execution_id);
    if (findings->history)
        findings->dossier = find_dossier(shelf, findings->history->launch->instance_id);
    else if (query->request->verb == REQUEST__VERB__LAUNCH && !query->request->execution_id)
        findings->dossier = find_first_dossier(shelf);
    return findings;
}
