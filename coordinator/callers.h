/* callers.h: who has spoken lately. A core that is dropped forgets them, and they would speak again only when their own
 * timers told them to, which is seconds later. */
#pragma once
#include "coordinator/gate.h"

typedef struct {
    GHashTable *by_peer;
    Millis memory; /* how long each is remembered, at least */
    Millis next_pruning;
} Callers;

void callers_init(Callers *callers, Millis memory);
void callers_clear(Callers *callers);

void callers_note(Callers *callers, const Arrival *arrival, Millis now);

/* For a new core: has the workers send a heartbeat, and the operators repeat what they are waiting to hear. */
void callers_prompt(Callers *callers, Gate *gate);
