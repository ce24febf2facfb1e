/* Inserts each item into its table. Neighbours with the same table and fields go together, and order is kept. */
#include <string.h>

#include "common/collections.h"
#include "common/error.h"
#include "common/value_text.h"
#include "worker/artifacts/sql/insert.h"
#include "worker/artifacts/sql/target.h"

#define ROUTE_PREFIX "table."

/* Items whose fields keep changing must not fill memory, or the server's, with prepared statements. */
enum { MOST_INSERTS = 128 };

typedef struct {
    SqlTable *table;
    GHashTable *inserts; /* by schema */
} Destination;

typedef struct {
    SqlTarget base;
    bool create;
    bool has_written;  /* so an only table must be there */
    const char *route; /* or NULL */
    char **key;
    GPtrArray *destinations;
    GHashTable *routes;    /* destinations, by the value of the route field */
    Destination *fallback; /* the `table` property's, or NULL */
    SqlConnection *connection;
    GString *route_value;
    GPtrArray *run; /* of rows that go together */
} TableTarget;

static void destination_free(void *pointer)
{
    Destination *destination = pointer;
    g_hash_table_unref(destination->inserts);
    sql_table_free(destination->table);
    g_free(destination);
}

static Destination *destination_of(TableTarget *target, const BatchValue *record, GError **error)
{
    if (!target->route)
        return target->fallback;
    const BatchValue *value = batch_lookup(record, target->route);
    GString *text = g_string_truncate(target->route_value, 0);
    if (value)
        value_append_text(text, value);
    Destination *routed = strlen(text->str) == text->len ? g_hash_table_lookup(target->routes, text->str) : NULL;
    if (!value && !record->scale)
        fail(error, "batch.config", "the item has no field \"%s\", which route names", target->route);
    else if (routed || target->fallback)
        return routed ? routed : target->fallback;
    else
        fail(error, "batch.data.value",
             "the field \"%s\" is \"%s\", for which there is no table\nhint: Set the property \"table.%s\", or "
             "\"table\" for all other values.",
             target->route, text->str, text->str);
    return NULL;
}

/* Opening */

static bool open_target(SqlTarget *base, SqlConnection *connection, GError **error)
{
    TableTarget *target = (TableTarget *)base;
    target->connection = connection;
    FOR_EACH (Destination, destination, target->destinations) {
        SqlTable *table = destination->table;
        if (!sql_table_describe(table, connection, error))
            return false;
        base->checks_late |= table->layout.checks_late;
        if (table->layout.count == 0 && target->has_written && target->destinations->len == 1)
            return fail(error, "batch.sql",
                        "%s is gone, and with it the rows that this step has committed\nhint: To write them all again, "
                        "launch with --new.",
                        table->subject);
        if (table->layout.count == 0 && !target->create)
            return fail(error, "batch.sql", "%s does not exist\nhint: Make it, or set the property create to true.",
                        table->subject);
        /* Only create=true may alter a table. Without it, such a column is the text column that it seems to be. */
        for (size_t i = 0; i < table->layout.count; i++)
            table->layout.columns[i].provisional &= target->create;
    }
    return true;
}

static void close_target(SqlTarget *base)
{
    FOR_EACH (Destination, destination, ((TableTarget *)base)->destinations)
        g_hash_table_remove_all(destination->inserts);
}

/* Writing */

static void note_new_fields(TableTarget *target, const BatchValue *records, size_t count)
{
    Destination *last = NULL;
    const BatchSchema *schema = NULL;
    const SqlInsert *insert = NULL;
    for (const BatchValue *record = records; record < records + count; record++) {
        Destination *destination = record->type == BATCH_RECORD ? destination_of(target, record, NULL) : NULL;
        if (!destination)
            continue;
        if (destination != last || record->as.many.schema != schema) {
            last = destination;
            schema = record->as.many.schema;
            insert = g_hash_table_lookup(destination->inserts, schema);
        }
        if (!insert || sql_insert_needs_type(insert, record->as.many.values))
            sql_table_note(destination->table, schema, record->as.many.values);
    }
}

static bool expect_records(SqlTarget *base, const BatchValue *records, size_t count, GError **error)
{
    TableTarget *target = (TableTarget *)base;
    if (target->create)
        note_new_fields(target, records, count);
    FOR_EACH (Destination, destination, target->destinations) {
        bool changed = false;
        bool fit = sql_table_adapt(destination->table, target->connection, &changed, error);
        if (changed || g_hash_table_size(destination->inserts) > MOST_INSERTS)
            g_hash_table_remove_all(destination->inserts);
        if (!fit)
            return false;
    }
    return true;
}

static bool send_run(TableTarget *target, Destination *destination, const BatchSchema *schema, size_t count,
                     GError **error)
{
    SqlInsert *insert = g_hash_table_lookup(destination->inserts, schema);
    if (!insert) {
        insert = sql_insert_new(target->connection, destination->table, schema, target->route, error);
        if (!insert)
            return false;
        g_hash_table_insert(destination->inserts, (void *)schema, insert);
    }
    return sql_insert_send(insert, (const BatchValue *const *)target->run->pdata, count, error);
}

static bool send_records(SqlTarget *base, const BatchValue *records, size_t count, GError **error)
{
    TableTarget *target = (TableTarget *)base;
    if (target->run->len < count)
        g_ptr_array_set_size(target->run, (int)count);
    for (const BatchValue *record = records, *end = records + count; record < end;) {
        const BatchSchema *schema = record->as.many.schema;
        Destination *destination = destination_of(target, record, error);
        if (!destination)
            return false;
        size_t length = 0;
        do
            target->run->pdata[length++] = record++->as.many.values;
        while (record < end && record->as.many.schema == schema && destination_of(target, record, NULL) == destination);
        if (!send_run(target, destination, schema, length, error))
            return false;
    }
    return true;
}

/* Properties */

static Destination *add_destination(TableTarget *target, BatchContext *ctx, const SqlSyntax *syntax,
                                    const char *property, GError **error)
{
    const char *name = batch_property(ctx, property);
    SqlTable *table = sql_table_new(syntax, name, (const char *const *)target->key, error);
    if (!table)
        return NULL;
    batch_declare(ctx, BATCH_TARGET, property, name);
    FOR_EACH (Destination, known, target->destinations) {
        if (sql_names_equal(syntax, known->table->name.quoted, table->name.quoted)) {
            sql_table_free(table);
            return known;
        }
    }
    Destination *destination = g_new(Destination, 1);
    *destination = (Destination){table, g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)sql_insert_free)};
    g_ptr_array_add(target->destinations, destination);
    return destination;
}

static bool read_routes(TableTarget *target, BatchContext *ctx, const SqlSyntax *syntax, GError **error)
{
    BatchValue properties = {0};
    batch_get(ctx, BATCH_OWN_PROPERTIES, &properties);
    for (uint32_t i = 0; i < properties.length; i += 2) {
        const BatchValue *name = &properties.as.many.values[i];
        g_autofree char *property = g_strndup(name->as.text, name->length);
        if (!g_str_has_prefix(property, ROUTE_PREFIX) || !batch_property(ctx, property))
            continue;
        Destination *destination = add_destination(target, ctx, syntax, property, error);
        if (!destination)
            return false;
        g_hash_table_insert(target->routes, g_strdup(property + strlen(ROUTE_PREFIX)), destination);
    }
    return (target->route != NULL) == (g_hash_table_size(target->routes) > 0) ||
           fail(error, "batch.config",
                "the properties route and table.VALUE of sqlWriter go together\nhint: route names a field, and "
                "table.VALUE the table for items in which that field is VALUE.");
}

static bool read_tables(TableTarget *target, BatchContext *ctx, const SqlSyntax *syntax, GError **error)
{
    if (batch_property(ctx, "table")) {
        target->fallback = add_destination(target, ctx, syntax, "table", error);
        if (!target->fallback)
            return false;
    }
    if (!read_routes(target, ctx, syntax, error))
        return false;
    if (target->destinations->len == 0)
        return fail(error, "batch.config", "sqlWriter needs the property \"table\" or \"statement\"");
    if (target->route)
        batch_declare(ctx, BATCH_TARGET, "route", target->route);

    /* The role may have no rights outside its tables' schema. The choice must not hang on the properties' order. */
    target->base.schema = ((Destination *)target->destinations->pdata[0])->table->name.schema;
    FOR_EACH (Destination, destination, target->destinations)
        if (g_strcmp0(destination->table->name.schema, target->base.schema) != 0)
            target->base.schema = NULL;
    return true;
}

static void free_target(SqlTarget *base)
{
    TableTarget *target = (TableTarget *)base;
    g_hash_table_unref(target->routes);
    g_ptr_array_unref(target->destinations);
    g_strfreev(target->key);
    g_string_free(target->route_value, true);
    g_ptr_array_unref(target->run);
    g_free(target);
}

SqlTarget *sql_table_target_new(BatchContext *ctx, const SqlSyntax *syntax, GError **error)
{
    const char *key = batch_property(ctx, "upsert-key");
    TableTarget *target = g_new(TableTarget, 1);
    *target = (TableTarget){
        .base = {.only_inserts = !key,
                 .open = open_target,
                 .close = close_target,
                 .expect = expect_records,
                 .send = send_records,
                 .free = free_target},
        .create = batch_property_bool(ctx, "create"),
        .has_written = batch_attempt(ctx)->has_written,
        .route = batch_property(ctx, "route"),
        .key = g_strsplit(key ? key : "", ",", 0),
        .destinations = g_ptr_array_new_with_free_func(destination_free),
        .routes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .route_value = g_string_new(NULL),
        .run = g_ptr_array_new(),
    };
    for (char **name = target->key; *name; name++)
        g_strstrip(*name);
    if (read_tables(target, ctx, syntax, error))
        return &target->base;
    free_target(&target->base);
    return NULL;
}
