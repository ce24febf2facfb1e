#include "worker/artifacts/rows/picks.h"

#include "common/error.h"
#include "common/suggest.h"

bool picks_init(Picks *picks, const char *property, const char *list, GError **error)
{
    *picks = (Picks){.property = property};
    if (list && !columns_parse(list, &picks->columns, error)) {
        g_prefix_error(error, "in the property \"%s\": ", property);
        return false;
    }
    picks->indexes = g_new(int, picks->columns.count);
    picks->met = g_new0(bool, picks->columns.count);
    for (size_t i = 0; i < picks->columns.count; i++)
        if (picks->columns.items[i].typed)
            return fail(error, "batch.config", "the property \"%s\" takes names alone, but gives \"%s\" a type",
                        property, picks->columns.items[i].name);
    return true;
}

void picks_clear(Picks *picks)
{
    columns_clear(&picks->columns);
    g_free(picks->indexes);
    g_free(picks->met);
}

static bool refuse(const Picks *picks, const char *name, const BatchSchema *fields, GError **error)
{
    g_autofree const char **names = g_new0(const char *, (fields ? fields->count : 0) + 1);
    for (size_t i = 0; fields && i < fields->count; i++)
        names[i] = fields->names[i];
    const char *near = suggest(name, names);
    g_autofree char *all = g_strjoinv(", ", (char **)names);
    g_autofree char *hint = near   ? g_strdup_printf("\nhint: Did you mean \"%s\"?", near)
                            : *all ? g_strdup_printf("\nhint: The columns are: %s.", all)
                                   : g_strdup("");
    return fail(error, "batch.config", "the property \"%s\" names \"%s\", which is not a column of the input%s",
                picks->property, name, hint);
}

bool picks_check(const Picks *picks, const BatchSchema *fields, GError **error)
{
    for (size_t i = 0; i < picks->columns.count; i++)
        if (batch_schema_find(fields, picks->columns.items[i].name) < 0)
            return refuse(picks, picks->columns.items[i].name, fields, error);
    return true;
}

bool picks_check_met(const Picks *picks, GError **error)
{
    for (size_t i = 0; i < picks->columns.count; i++)
        if (!picks->met[i])
            return refuse(picks, picks->columns.items[i].name, picks->schema, error);
    return true;
}

const BatchValue *picks_find(Picks *picks, size_t index, const BatchValue *row)
{
    static const BatchValue null;
    if (row->type != BATCH_RECORD) {
        const BatchValue *found = batch_lookup(row, picks->columns.items[index].name);
        picks->met[index] |= found != NULL;
        return found ? found : &null;
    }
    if (picks->schema != row->as.many.schema) {
        picks->schema = row->as.many.schema;
        for (size_t i = 0; i < picks->columns.count; i++) {
            picks->indexes[i] = batch_schema_find(picks->schema, picks->columns.items[i].name);
            picks->met[i] |= picks->indexes[i] >= 0;
        }
    }
    return picks->indexes[index] < 0 ? &null : &row->as.many.values[picks->indexes[index]];
}
