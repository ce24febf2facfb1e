/* Runs the user's statement once for each item. */
#include "common/error.h"
#include "worker/artifacts/sql/settings.h"
#include "worker/artifacts/sql/target.h"

typedef struct {
    SqlTarget base;
    char *text;
    GPtrArray *names; /* of the placeholders, in order */
    SqlStatement *statement;
    const BatchSchema *schema; /* the one that `fields` is for */
    int *fields;               /* for each placeholder; -1 if there is no such field */
    BatchValue *parameters;
} StatementTarget;

static bool open_target(SqlTarget *base, SqlConnection *connection, GError **error)
{
    StatementTarget *target = (StatementTarget *)base;
    g_auto(SqlRows) deferred = {0};
    const char *find_deferred = connection->driver->find_deferred;
    if (find_deferred && !sql_query(connection, find_deferred, NULL, &deferred, error))
        return false;
    base->checks_late = deferred.count > 0;
    SqlSource source = {.text = target->text,
                        .subject = "the statement",
                        .names = (const char *const *)target->names->pdata,
                        .name_count = target->names->len};
    target->statement = sql_prepare(connection, &source, error);
    return target->statement && (target->statement->parameter_count == target->names->len ||
                                 fail(error, "batch.config",
                                      "the statement has a placeholder that names no field\nhint: Write each as "
                                      ":name, or :\"name\" if the name is not a plain word."));
}

static void close_target(SqlTarget *base)
{
    g_clear_pointer(&((StatementTarget *)base)->statement, sql_statement_free);
}

static bool gather(StatementTarget *target, const BatchValue *record, GError **error)
{
    const BatchSchema *schema = record->as.many.schema;
    if (schema != target->schema)
        for (guint i = 0; i < target->names->len; i++)
            target->fields[i] = batch_schema_find(schema, target->names->pdata[i]);
    target->schema = schema;

    /* A Lua table cannot hold a nil, so what it lacks is null. What a reader's record lacks is a slip. */
    bool from_table = record->scale;
    for (guint i = 0; i < target->names->len; i++) {
        if (target->fields[i] < 0 && !from_table) {
            g_autofree char *all = g_strjoinv(", ", (char **)schema->names);
            return fail(error, "batch.config",
                        "the statement names the field \"%s\", which the item lacks\nhint: Its fields are: %s.",
                        (char *)target->names->pdata[i], all);
        }
        target->parameters[i] = target->fields[i] < 0 ? (BatchValue){0} : record->as.many.values[target->fields[i]];
    }
    return true;
}

static bool send_records(SqlTarget *base, const BatchValue *records, size_t count, GError **error)
{
    StatementTarget *target = (StatementTarget *)base;
    for (size_t i = 0; i < count; i++)
        if (!gather(target, &records[i], error) || !sql_send(target->statement, target->parameters, NULL, error))
            return false;
    return true;
}

static void free_target(SqlTarget *base)
{
    StatementTarget *target = (StatementTarget *)base;
    g_free(target->text);
    g_ptr_array_unref(target->names);
    g_free(target->fields);
    g_free(target->parameters);
    g_free(target);
}

SqlTarget *sql_statement_target_new(BatchContext *ctx, const SqlSyntax *syntax, GError **error)
{
    /* Above all, nothing that could end the transaction, and so part the rows from their checkpoint. */
    static const char *const verbs[] = {"INSERT", "UPDATE", "DELETE", "MERGE", "REPLACE",
                                        "WITH",   "SELECT", "CALL",   NULL};
    g_autofree char *text = sql_text_of(ctx, "statement", syntax, SQL_BARE_MAY_BE_NAME, error);
    if (!text)
        return NULL;
    if (!sql_starts_with(syntax, text, verbs)) {
        g_autofree char *all = g_strjoinv(", ", (char **)verbs);
        fail(error, "batch.config", "the statement of sqlWriter must begin with one of: %s", all);
        return NULL;
    }
    batch_declare(ctx, BATCH_TARGET, "statement", batch_property(ctx, "statement"));

    StatementTarget *target = g_new0(StatementTarget, 1);
    target->base = (SqlTarget){.open = open_target, .close = close_target, .send = send_records, .free = free_target};
    target->names = g_ptr_array_new_with_free_func(g_free);
    target->text = sql_replace_names(syntax, text, target->names);
    target->fields = g_new(int, target->names->len);
    target->parameters = g_new(BatchValue, target->names->len);
    return &target->base;
}
