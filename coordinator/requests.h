/* requests.h: what operators ask. */
#pragma once
#include "coordinator/state.h"

/* Take the request, and the query. */
void requests_hear(Core *core, GBytes *peer, Request *request);
void requests_answer(Core *core, Query *query);

/* Starts on the next request that changes an instance, if the one before is done. */
void requests_proceed(Core *core);

/* Always returns false. */
bool request_refuse(Core *core, const Query *query, Response__Outcome outcome, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
