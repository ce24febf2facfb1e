#include "worker/artifacts/sql/settings.h"

#include "common/collections.h"
#include "common/error.h"
#include "common/value.h"

SqlDatabase *sql_database_of(BatchContext *ctx, const char *ref, GError **error)
{
    Millis timeout = 0;
    if (duration_parse(batch_property(ctx, "timeout"), &timeout, error) &&
        (timeout > 0 || fail(error, "batch.config", "it cannot be zero")))
        return sql_database_new(batch_property(ctx, "url"), timeout, error);
    g_prefix_error(error, "the property \"timeout\" of %s: ", ref);
    return NULL;
}

char *sql_text_of(BatchContext *ctx, const char *property, const SqlSyntax *syntax, SqlBareValues bare, GError **error)
{
    const BatchSpan *spans = NULL;
    size_t count = batch_property_spans(ctx, property, &spans);
    char *text = sql_substitute(syntax, spans, count, bare, error);
    if (!text)
        g_prefix_error(error, "in the property \"%s\", ", property);
    return text;
}

char *sql_bind_parameters(BatchContext *ctx, const SqlSyntax *syntax, const char *text, bool declares,
                          GArray *arguments, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *replaced = sql_replace_names(syntax, text, names);
    FOR_EACH (char, name, names) {
        g_autofree char *property = g_strconcat("param.", name, NULL);
        const char *given = batch_property(ctx, property);
        if (!given) {
            fail(error, "batch.config", "the SQL has :%s, but the property \"%s\" has no value", name, property);
            return NULL;
        }
        if (declares)
            batch_declare(ctx, BATCH_SOURCE, property, given);
        BatchValue value = value_of_string(given);
        g_array_append_val(arguments, value);
    }
    return g_steal_pointer(&replaced);
}
