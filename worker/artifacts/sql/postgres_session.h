/* postgres_session.h: a libpq connection in pipeline mode, on which every wait has a deadline. */
#pragma once
#include "worker/artifacts/sql/database.h"
#include "worker/artifacts/sql/libpq.h"

/* What to do with the answer to one request. */
typedef struct {
    const SqlSource *source; /* for messages, or NULL */
    SqlRows *rows;           /* takes the rows, or NULL */
    PGresult **result;       /* takes the whole answer, or NULL */
} PostgresRequest;

typedef struct {
    SqlConnection base;
    PGconn *handle;
    GArray *requests; /* of PostgresRequest: sent, and not answered */
    bool dispatched;  /* they are on their way, with their sync */
    size_t unflushed; /* about how many bytes libpq holds */
    GString *buffer;  /* for encoding values */
    GPtrArray *unused_statements;
    unsigned statements_made;
    bool loose_text; /* some collation holds different texts to be equal */
} Postgres;

char *postgres_locate(const char *url, GError **error);
SqlConnection *postgres_connect(const SqlDatabase *database, bool read_only, GError **error);
void postgres_disconnect(SqlConnection *connection);

/* Whether the server answers a new connection, if only to refuse it. */
bool postgres_is_there(const SqlDatabase *database);

/* Call it with what a pq.send...() function returned. */
bool postgres_expect(Postgres *db, int sent, PostgresRequest request, GError **error);
bool postgres_command(SqlConnection *connection, const char *text, GError **error);

/* Takes the answers to all requests, and fails with the first error among them. */
bool postgres_wait(SqlConnection *connection, GError **error);

/* Has the server start on all requests, without waiting for it. No other may follow before the next wait. */
bool postgres_dispatch(Postgres *db, GError **error);

/* Fills rows that are empty. */
void postgres_read_rows(const Postgres *db, const PGresult *result, SqlRows *rows);

/* For COPY, which runs outside the pipeline. */
bool postgres_flush(Postgres *db, GError **error);
bool postgres_next_result(Postgres *db, PGresult **result, GError **error);

/* Both return false. The first is for a failed call of libpq, and leaves the connection broken. */
bool postgres_fail_connection(Postgres *db, GError **error);
bool postgres_fail_result(Postgres *db, const PGresult *result, const SqlSource *source, GError **error);

/* libpq adds lines of guesses to its messages. */
char *postgres_first_line(const char *message);

/* The error class for an SQLSTATE. */
const char *postgres_error_class(const char *state);

bool postgres_load(SqlConnection *connection, const SqlLoad *load, GError **error);

/* What a statement takes and gives. An empty name leaves nothing behind on the server. */
PGresult *postgres_describe(Postgres *db, const char *name, const SqlSource *source, GError **error);

extern const SqlCursorDriver postgres_cursors;
