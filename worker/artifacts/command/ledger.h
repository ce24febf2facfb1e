/* ledger.h: what commandWriter's program has been given, and whether a second run could go on from there without loss.
 * It is the writer's position. */
#pragma once
#include <glib.h>

#include "worker/artifacts/batchyard.h"

/* What stands in the way. These numbers are stored. */
typedef enum {
    DOUBT_NONE,
    DOUBT_AT_END,      /* it has every item, and its end is unknown or bad */
    DOUBT_HELD,        /* it may have had committed items in its memory alone */
    DOUBT_UNSEEN_FILE, /* it saved its items only at its end, and we did not see where or how */
    DOUBT_SHARED_FILE, /* it has written over another partition's items */
    DOUBT_UNFINISHED,  /* it has saved every item, but was cut off; a run with no items will make up for its end */
} Doubt;

typedef struct {
    int64_t written; /* by all runs */
    Doubt doubt;
    GPtrArray *overwritten; /* the files that a run did not open to append */
    char *appended;         /* a file that the running program adds to, or NULL */
    int64_t appended_size;
} Ledger;

void ledger_load(Ledger *ledger, const BatchValue *position);
void ledger_clear(Ledger *ledger);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Ledger, ledger_clear)

/* In chunk memory, and lent from the ledger. */
BatchValue ledger_position(const Ledger *ledger, BatchContext *ctx);

/* Fails, with the operator's choices, unless a new run would lose nothing. `resumable` is the job's word for that. */
bool ledger_check(Ledger *ledger, bool resumable, GError **error);
