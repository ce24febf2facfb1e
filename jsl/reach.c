#include "jsl/reach.h"

#include <string.h>

#include "common/collections.h"

/* `reached` holds elements, and the lists of siblings of which any may be reached. */
static void note_target(const JslJob *job, const GPtrArray *level, JslText target, GHashTable *reached)
{
    if (target.text)
        g_hash_table_add(reached,
                         strstr(target.text, "#{") ? (void *)level : g_hash_table_lookup(job->by_id, target.text));
}

const JslElement *jsl_first_unreached(const JslJob *job)
{
    g_autoptr(GHashTable) reached = g_hash_table_new(NULL, NULL);
    FOR_EACH (JslElement, element, job->all_elements) {
        const GPtrArray *level = jsl_siblings(job, element);
        if (element == level->pdata[0] || (element->parent && element->parent->kind == JSL_SPLIT))
            g_hash_table_add(reached, element);
        note_target(job, level, element->next, reached);
        FOR_EACH (JslTransition, transition, element->transitions) {
            note_target(job, level, transition->to, reached);
            note_target(job, job->elements, transition->restart, reached);
        }
    }
    FOR_EACH (JslElement, element, job->all_elements)
        if (!g_hash_table_contains(reached, element) && !g_hash_table_contains(reached, jsl_siblings(job, element)))
            return element;
    return NULL;
}
