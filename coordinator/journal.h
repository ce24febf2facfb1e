/* journal.h: the last groups of commands that were saved, to be written back if Redis turns out to have lost them, as
 * after a failover to a replica that lagged. Each group leaves a random mark in Redis, which shows how far it is. */
#pragma once
#include "coordinator/redis.h"

typedef struct {
    GQueue groups;
    size_t size, room; /* in bytes */
    uint64_t mark;     /* that Redis should have now */
} Journal;

/* Adds the command that sets the next mark, and keeps a reference to the group. */
void journal_add(Journal *journal, Words *commands);

/* The groups that a Redis with this mark lacks, oldest first. If the mark is not in the journal, there are none, and
 * the journal starts afresh from it. */
GPtrArray *journal_since(Journal *journal, uint64_t mark);

void journal_clear(Journal *journal);
