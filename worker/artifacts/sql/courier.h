/* courier.h: commits a writer's chunks on a thread of its own, while the next ones are read and processed.
 *
 * The chunks that have gathered when the thread comes free share a transaction, with the checkpoint of the last. If a
 * chunk fails, the courier stops, and gives that one and the later ones back to be written in the ordinary way. */
#pragma once
#include "worker/artifacts/sql/sink.h"

typedef struct SqlCourier SqlCourier;

/* The sink is the courier's from any sql_courier_post() to the next sql_courier_wait(). */
SqlCourier *sql_courier_new(SqlSink *sink);
void sql_courier_free(SqlCourier *courier);

/* Copies a chunk of plain items. It waits while too many are ahead of it, and declines if one of those has failed. */
bool sql_courier_post(SqlCourier *courier, const BatchItem *items, size_t count, const BatchCommit *commit);

/* Waits until all chunks are committed; or, returning false, until one has failed. */
bool sql_courier_wait(SqlCourier *courier);

/* Waits, and gives up the first of the chunks that were not committed; or no items. They last until the next post. */
size_t sql_courier_take_back(SqlCourier *courier, const BatchItem **items, BatchBytes *checkpoint);

/* After a wait: the error that stopped the courier, if another try would mislead or wait as long again. Else NULL. */
GError *sql_courier_take_error(SqlCourier *courier);
