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
    picks->spellings = g_new(const char *, picks->columns.count);
    picks->findings = g_malloc0(picks->columns.count + 1);
    for (size_t i = 0; i < picks->columns.count; i++) {
        picks->spellings[i] = picks->columns.items[i].name;
        if (picks->columns.items[i].typed)
            return fail(error, "batch.config", "the property \"%s\" takes names alone, but gives \"%s\" a type",
                        property, picks->columns.items[i].name);
    }
    return true;
}

void picks_clear(Picks *picks)
{
    columns_clear(&picks->columns);
    g_free(picks->indexes);
    g_free(picks->spellings);
    g_free(picks->findings);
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

bool picks_check(Picks *picks, const BatchSchema *fields, GError **error)
{
    if (picks->columns.count == 0)
        return true;
    g_autofree size_t *matches = g_new(size_t, picks->columns.count);
    const Column *doubtful;
    columns_match(&picks->columns, fields->names, fields->count, matches, &doubtful);
    picks->schema = NULL;
    for (size_t i = 0; i < picks->columns.count; i++) {
        if (matches[i] == COLUMN_UNMATCHED || doubtful == &picks->columns.items[i])
            return refuse(picks, picks->columns.items[i].name, fields, error);
        picks->spellings[i] = fields->names[matches[i]];
        picks->findings[i] = PICK_FOUND;
    }
    return true;
}

void picks_survey(Picks *picks, const BatchValue *row)
{
    for (size_t i = 0; i < picks->columns.count; i++)
        picks_find(picks, i, row);
}

bool picks_all_found(const Picks *picks)
{
    for (size_t i = 0; i < picks->columns.count; i++)
        if (picks->findings[i] != PICK_FOUND)
            return false;
    return true;
}

bool picks_check_found(const Picks *picks, GError **error)
{
    for (size_t i = 0; i < picks->columns.count; i++)
        if (picks->findings[i] == PICK_LACKED)
            return refuse(picks, picks->columns.items[i].name, picks->schema, error);
    return true;
}

BatchValue picks_save(const Picks *picks)
{
    return batch_bytes(picks->findings, picks->columns.count);
}

static void note(Picks *picks, size_t index, char finding)
{
    picks->findings[index] = MAX(picks->findings[index], finding);
}

void picks_restore(Picks *picks, const BatchValue *saved)
{
    for (size_t i = 0; saved->type == BATCH_BYTES && i < MIN(saved->length, picks->columns.count); i++)
        note(picks, i, saved->as.text[i]);
}

const BatchValue *picks_find(Picks *picks, size_t index, const BatchValue *row)
{
    static const BatchValue null;
    if (row->type != BATCH_RECORD) {
        const BatchValue *found = batch_lookup(row, picks->spellings[index]);
        note(picks, index, found ? PICK_FOUND : PICK_LACKED);
        return found ? found : &null;
    }
    if (picks->schema != row->as.many.schema) {
        picks->schema = row->as.many.schema;
        for (size_t i = 0; i < picks->columns.count; i++) {
            picks->indexes[i] = batch_schema_find(picks->schema, picks->spellings[i]);
            note(picks, i, picks->indexes[i] >= 0 ? PICK_FOUND : PICK_LACKED);
        }
    }
    return picks->indexes[index] < 0 ? &null : &row->as.many.values[picks->indexes[index]];
}
