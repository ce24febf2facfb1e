/* listings.h: what the listing commands share with the REST API. */
#pragma once
#include "batchctl/invocation.h"

/* Has the request ask for that batch status, in any letter case. `typed` may be NULL. */
bool listing_read_status(const char *typed, Request *request, GError **error);

/* Asks for a listing. Its name may be a job's id, or else a name that a job is deployed under. */
Response *listing_ask(Invocation *invocation, Request *request, GError **error);

/* Local mode's worker joins a moment after its coordinator first answers. */
bool listing_await_local_worker(Invocation *invocation, GError **error);
