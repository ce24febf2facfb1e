#include "batchctl/try/order.h"

#include "common/collections.h"

typedef struct {
    const JslJob *job;
    GHashTable *seen;
    GPtrArray *steps;
} Walk;

/* The first element that `from` leads to and that has not been seen, looking from its last way out. */
static JslElement *next_unseen(const Walk *walk, const JslElement *from)
{
    for (guint i = from->transitions->len + 1; i-- > 0;) {
        const char *id = i ? ((JslTransition *)from->transitions->pdata[i - 1])->to.text : from->next.text;
        JslElement *to = id ? g_hash_table_lookup(walk->job->by_id, id) : NULL;
        if (to && g_hash_table_add(walk->seen, to))
            return to;
    }
    return NULL;
}

static void add_elements(Walk *walk, const GPtrArray *elements)
{
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    FOR_EACH (JslElement, start, elements) {
        /* A depth-first search leaves an element only after all that follow it. */
        g_autoptr(GPtrArray) left = g_ptr_array_new();
        if (g_hash_table_add(walk->seen, start))
            g_ptr_array_add(path, start);
        while (path->len) {
            JslElement *next = next_unseen(walk, path->pdata[path->len - 1]);
            g_ptr_array_add(next ? path : left, next ? next : g_ptr_array_steal_index(path, path->len - 1));
        }
        for (guint i = left->len; i-- > 0;) {
            JslElement *element = left->pdata[i];
            if (element->kind == JSL_STEP)
                g_ptr_array_add(walk->steps, element);
            add_elements(walk, element->children);
        }
    }
}

GPtrArray *steps_in_order(const JslJob *job)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    Walk walk = {job, seen, g_ptr_array_new()};
    add_elements(&walk, job->elements);
    return walk.steps;
}
