#include "worker/artifacts/csv/header.h"

#include "common/error.h"
#include "common/limits.h"
#include "common/value.h"

GPtrArray *csv_header_names(const CsvRows *rows, const CsvRow *row)
{
    size_t count = MIN(row->count, MAX_COLUMNS);
    while (count > 0 && row->fields[count - 1].size == 0)
        count--;
    GPtrArray *names = g_ptr_array_new_full(count, g_free);
    for (size_t i = 0; i < count; i++) {
        BatchBytes text = csv_field_text(rows, &row->fields[i]);
        g_ptr_array_add(names, g_strndup(text.data, text.size));
    }
    return names;
}

bool csv_header_columns(const GPtrArray *names, size_t count, Columns *columns, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autofree const char **interned = g_new(const char *, count + 1);
    *columns = (Columns){.items = g_new(Column, count + 1)};
    for (size_t i = 0; i < count; i++) {
        g_autofree char *by_place = g_strdup_printf("column%zu", i + 1);
        interned[i] = name_intern(names && *(const char *)names->pdata[i] ? names->pdata[i] : by_place);
        if (!g_hash_table_add(seen, (void *)interned[i]))
            return fail(error, "batch.data.parse",
                        "the header names \"%s\" twice\nhint: Rename one, or list those to read in the property "
                        "\"columns\".",
                        interned[i]);
        columns->items[columns->count++] = (Column){.name = interned[i], .type = BATCH_TEXT};
    }
    columns->schema = batch_schema(interned, count);
    return true;
}
