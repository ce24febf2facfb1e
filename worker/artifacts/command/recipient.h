/* recipient.h: one run of commandWriter's program. It keeps the ledger true to what is seen of the program. */
#pragma once
#include "worker/artifacts/command/ledger.h"
#include "worker/artifacts/command/shell.h"

typedef struct Recipient Recipient;

/* The ledger is lent, and must have passed its check. */
Recipient *recipient_start(BatchContext *ctx, const ShellScript *script, Ledger *ledger, GError **error);

/* Ends the program, if it still runs. */
void recipient_free(Recipient *recipient);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recipient, recipient_free)

/* Where to append the lines for recipient_give(). */
GString *recipient_input(Recipient *recipient);

/* Returns once the program has read those `count` items, and waits for more. After a failure, free it. */
bool recipient_give(Recipient *recipient, int64_t count, GError **error);

/* Ends its input, and waits for it to end well. */
bool recipient_finish(Recipient *recipient, GError **error);
