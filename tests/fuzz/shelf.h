/* shelf.h: the records that a core has saved, in memory. All its executions have one bundle. */
#pragma once
#include "coordinator/core.h"

typedef struct Shelf Shelf;

Shelf *shelf_new(Binary bundle);
void shelf_free(Shelf *shelf);

/* For core_take_effects(). */
void shelf_save(void *shelf, const void *record);

/* As their namesakes in coordinator/store.h, but listings are empty, and every launch names the first instance. */
Findings *shelf_find_running(const Shelf *shelf);
Findings *shelf_find(const Shelf *shelf, const Query *query);
