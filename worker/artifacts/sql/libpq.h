/* libpq.h: PostgreSQL's client library, loaded on first use because linking it slows the start of every executor. */
#pragma once
#include <glib.h>
#include <libpq-fe.h>
#include <stdbool.h>

// clang-format off
#define LIBPQ_FUNCTIONS(X) \
    X(cancel) X(clear) X(cmdStatus) X(connectdbParams) X(conninfoFree) X(conninfoParse) X(consumeInput) X(enterPipelineMode) \
    X(errorMessage) X(exitPipelineMode) X(finish) X(flush) X(fname) X(freeCancel) X(freemem) X(ftype) X(getCancel) \
    X(getResult) X(getisnull) \
    X(getlength) X(getvalue) X(isBusy) X(nfields) X(nparams) X(ntuples) X(paramtype) X(pingParams) X(pipelineSync) \
    X(putCopyData) X(putCopyEnd) X(resultErrorField) X(resultStatus) X(sendDescribePrepared) X(sendPrepare) \
    X(sendQuery) X(sendQueryParams) X(sendQueryPrepared) X(setNoticeProcessor) X(setnonblocking) X(socket) X(status)
// clang-format on

/* PQexample() is pq.example(). */
typedef struct {
#define LIBPQ_MEMBER(name) __typeof__(PQ##name) *(name);
    LIBPQ_FUNCTIONS(LIBPQ_MEMBER)
} Libpq;

extern Libpq pq;

bool libpq_load(GError **error);

static inline void libpq_clear(PGresult *result)
{
    pq.clear(result);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGresult, libpq_clear)
