/* driver.h: what each kind of database supplies. Everything else in this folder is written once, on top of it.
 *
 * A driver may hold back what it is sent, and run it later, in order. So an error can come from any later call, up to
 * the next wait or commit. After an error, nothing more is sent until a rollback, to a savepoint or of the whole. */
#pragma once
#include "common/arena.h"
#include "common/clock.h"
#include "worker/artifacts/sql/column.h"
#include "worker/artifacts/sql/syntax.h"

#define SQL_CONNECTION_LOST "batch.transient.connection"
#define SQL_SERVER_BUSY "batch.transient.unavailable" /* it is there, but takes no connection just now */
#define SQL_LOCKED "batch.transient.lock"
#define SQL_FENCED_OUT "batch.transient.superseded"
#define SQL_NEEDS_NO_TRANSACTION "batch.sql.transaction"

#define SQL_SAVEPOINT "batchyard"

/* Marks the tables that we made, which we may therefore alter. */
#define SQL_OUR_TABLE "made by Batchyard"

typedef struct SqlDriver SqlDriver;

typedef struct {
    const SqlDriver *driver;
    char *address; /* what the driver connects to */
    char *name;    /* for messages: with no password */
    Millis timeout;
    bool patient; /* a statement may take any time, as long as its server is there */
    /* Optional, and asked now and then during any long call, which fails once it says yes. */
    bool (*cancelled)(void *asker);
    void *asker;
} SqlDatabase;

/* A driver's own connection and statement begin with these. */
typedef struct {
    const SqlDatabase *database;
    const SqlDriver *driver;
    bool read_only;
    unsigned depth; /* of the transaction and its savepoints */
    bool broken;    /* good only for closing */
} SqlConnection;

typedef struct {
    const char *text;
    /* For messages, and lent for as long as the statement lives. The names repeat in a statement of several rows. */
    const char *subject;
    const char *const *names;
    size_t name_count;
    /* An UPDATE that fails with SQL_FENCED_OUT, and so stops the commit that follows, unless it changes a row. */
    bool fence;
} SqlSource;

typedef struct {
    SqlConnection *connection;
    SqlSource source; /* without its text */
    size_t parameter_count;
} SqlStatement;

typedef struct {
    const char *name;
    /* Only the database can tell which of its values are equal. Elsewhere, ours that differ in more than letter case
     * and spaces at the end differ there too. */
    bool opaque;
} SqlHeading;

/* A query's result. All zeros is empty. */
typedef struct {
    SqlHeading *headings;
    size_t width, count;
    BatchValue *values; /* row after row */
    size_t room;        /* for values */
    Arena arena;
} SqlRows;

/* A statement that gives rows, with its values. */
typedef struct {
    const char *text;
    const BatchValue *values;
    size_t count;
} SqlRequest;

/* A result that is read a part at a time. A driver's own begins with this. A connection has one at most, and nothing
 * else to do meanwhile. */
typedef struct {
    SqlConnection *connection;
} SqlCursor;

typedef struct {
    /* A spooled result is first copied to the database's temporary space, and then holds no lock or transaction. */
    SqlCursor *(*open)(SqlConnection *connection, const SqlRequest *request, bool spooled, GError **error);
    /* Gives fewer than `limit` rows only at the end. */
    bool (*fetch)(SqlCursor *cursor, size_t limit, SqlRows *rows, GError **error);
    void (*close)(SqlCursor *cursor);
    /* Optional. Whether a query's result is not the rows but a cursor, which `open` then follows. */
    bool (*is_indirect)(SqlConnection *connection, const char *text, bool *indirect, GError **error);
    /* Whether the request, which has just given `rows`, goes through far more rows than it gives. */
    bool (*is_wasteful)(SqlConnection *connection, const SqlRequest *request, const SqlRows *rows, bool *wasteful,
                        GError **error);
} SqlCursorDriver;

/* All zeros is a table that does not exist. */
typedef struct {
    SqlColumn *columns;
    size_t count;
    bool ours;
    bool checks_late; /* whether it takes a row may depend on later rows of the same statement or transaction */
} SqlLayout;

/* Rows for a bulk load. Column i takes rows[...][fields[i]]. */
typedef struct {
    const SqlSource *source; /* its names are the columns' */
    const char *table;       /* quoted */
    const SqlColumn *const *columns;
    const uint32_t *fields;
    const BatchValue *const *rows;
    size_t count;
} SqlLoad;

struct SqlDriver {
    const char *const *schemes;
    bool local;              /* the address is a file's path */
    bool upserts_a_key_once; /* in one statement */
    SqlSyntax syntax;
    const char *types[SQL_TYPE_COUNT];

    /* SQL, or NULL where the database needs none. */
    const char *lock_definitions; /* until the transaction ends, keeps other writers from making or altering tables */
    const char *this_session;     /* an expression that names this session and no other, ever */
    const char *end_session;      /* followed by such a name, ends that session, unless it is this one */

    /* Checks the URL, and gives the address. Opens nothing. */
    char *(*locate)(const char *url, GError **error);
    SqlConnection *(*connect)(const SqlDatabase *database, bool read_only, GError **error);
    void (*disconnect)(SqlConnection *connection);

    SqlStatement *(*prepare)(SqlConnection *connection, const SqlSource *source, GError **error);
    void (*release)(SqlStatement *statement);
    /* The values are needed only during the call. `rows` may be NULL; it is filled by the next wait or commit. */
    bool (*send)(SqlStatement *statement, const BatchValue *values, SqlRows *rows, GError **error);
    bool (*command)(SqlConnection *connection, const char *text, GError **error);
    bool (*wait)(SqlConnection *connection, GError **error);

    bool (*begin)(SqlConnection *connection, GError **error);
    /* A durable commit makes all earlier ones durable too. */
    bool (*commit)(SqlConnection *connection, bool durable, GError **error);
    /* The whole may have ended by itself already. The savepoint stays. */
    bool (*roll_back)(SqlConnection *connection, bool to_savepoint);

    /* Optional. Whether nobody can commit until the open transaction ends, so that it cannot grow stale. */
    bool (*bars_commits)(SqlConnection *connection);

    bool (*describe)(SqlConnection *connection, const SqlName *table, SqlLayout *layout, GError **error);
    /* Optional. A query that gives a row if any table has a deferred constraint. */
    const char *find_deferred;
    /* Optional. Records what describe could not tell otherwise: that the table is ours, if `column` is NULL, or
     * whether that column is provisional. */
    bool (*mark)(SqlConnection *connection, const SqlName *table, const char *column, bool marked, GError **error);

    /* Optional, and used for at least `load_threshold` rows. It checks each value against its column. */
    bool (*load)(SqlConnection *connection, const SqlLoad *load, GError **error);
    size_t load_threshold;

    const SqlCursorDriver *cursors;
};

extern const SqlDriver sqlite_driver;
extern const SqlDriver postgres_driver;
