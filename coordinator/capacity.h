/* capacity.h: the stated limits on what peers and jobs can make the coordinator hold. */
#pragma once
#include "common/limits.h"
#include "coordinator/core.h"

enum {
    MAX_WORKERS = 10000,
    MAX_WAITERS = 10000,     /* for the end of one execution */
    MAX_PATIENCE = 60000,    /* of one of those, in milliseconds; then it is answered, and asks again */
    MAX_WAITING_READS = 256, /* requests that wait for stored records */
    MAX_WAITING_CHANGES = 1000,
    MAX_NOTES = 5000000, /* for one step's analyzer */
};

#define MAX_WAITING_CHANGES_SIZE (512 * MEBIBYTE)
#define MAX_PLAIN_REQUEST_SIZE ((size_t)64 * 1024) /* of one that carries no job */
#define MAX_HEARTBEAT_SIZE MEBIBYTE
#define MAX_NOTES_SIZE (512 * MEBIBYTE)
#define MAX_LOG_SIZE (256 * MEBIBYTE) /* of one execution's text */

/* Whether there is room for a request at all, among those that wait for stored records, and among those that change an
 * instance. Each answers the request if it returns false. */
bool capacity_admits(Core *core, const Query *query);
bool capacity_admits_read(Core *core, const Query *query);
bool capacity_admits_change(Core *core, const Query *query);
