#include "coordinator/journal.h"

#include "common/collections.h"
#include "common/program.h"
#include "coordinator/store.h"

enum { WORD_OVERHEAD = 96 };

typedef struct {
    uint64_t follows;
    Words *commands;
    size_t size;
} Group;

static void drop_oldest(Journal *journal)
{
    g_autofree Group *group = g_queue_pop_head(&journal->groups);
    journal->size -= group->size;
    g_ptr_array_unref(group->commands);
}

void journal_add(Journal *journal, Words *commands)
{
    Group *group = g_new(Group, 1);
    *group = (Group){.follows = journal->mark, .commands = g_ptr_array_ref(commands)};
    journal->mark = random_id();
    store_encode_mark(commands, journal->mark);
    FOR_EACH (GBytes, word, commands)
        group->size += g_bytes_get_size(word) + WORD_OVERHEAD;
    g_queue_push_tail(&journal->groups, group);
    journal->size += group->size;
    while (journal->size > journal->room)
        drop_oldest(journal);
}

GPtrArray *journal_since(Journal *journal, uint64_t mark)
{
    GPtrArray *lacking = g_ptr_array_new();
    for (const GList *link = journal->groups.head; link; link = link->next) {
        const Group *group = link->data;
        if (lacking->len || group->follows == mark)
            g_ptr_array_add(lacking, group->commands);
    }
    if (!lacking->len && mark != journal->mark) {
        journal_clear(journal);
        journal->mark = mark;
    }
    return lacking;
}

void journal_clear(Journal *journal)
{
    while (journal->groups.length)
        drop_oldest(journal);
}
