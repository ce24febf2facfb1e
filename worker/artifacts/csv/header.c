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

static char *exact_key(const char *name)
{
    return g_strdup(name);
}

/* The same for "Base Pay", "base_pay" and "BASE-PAY". */
static char *loose_key(const char *name)
{
    g_autofree char *folded = g_utf8_casefold(name, -1);
    g_autofree char *normal = g_utf8_normalize(folded, -1, G_NORMALIZE_ALL);
    GString *key = g_string_new(NULL);
    for (const char *at = normal; at && *at; at = g_utf8_next_char(at)) {
        gunichar letter = g_utf8_get_char(at);
        if (!g_unichar_isspace(letter) && g_unichar_type(letter) != G_UNICODE_FORMAT && letter != '_' && letter != '-')
            g_string_append_unichar(key, letter);
    }
    return g_string_free(key, FALSE);
}

/* Matches the columns and names that are still free. */
static size_t match_by(char *(*key_of)(const char *), const GPtrArray *names, bool *taken, const Columns *columns,
                       size_t *fields, const Column **doubtful)
{
    g_autoptr(GHashTable) wanted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < columns->count; i++)
        if (fields[i] == CSV_NO_FIELD)
            g_hash_table_insert(wanted, key_of(columns->items[i].name), &fields[i]);
    size_t matched = 0;
    for (size_t i = 0; i < names->len && g_hash_table_size(wanted) > 0; i++) {
        g_autofree char *key = key_of(names->pdata[i]);
        size_t *field = taken[i] || !*key ? NULL : g_hash_table_lookup(wanted, key);
        if (field && *field != CSV_NO_FIELD) {
            *doubtful = &columns->items[field - fields];
        } else if (field) {
            *field = i;
            taken[i] = true;
            matched++;
        }
    }
    return matched;
}

size_t csv_header_match(const GPtrArray *names, const Columns *columns, size_t *fields, const Column **doubtful)
{
    g_autofree bool *taken = g_new0(bool, names->len + 1);
    for (size_t i = 0; i < columns->count; i++)
        fields[i] = CSV_NO_FIELD;
    *doubtful = NULL;
    size_t matched = match_by(exact_key, names, taken, columns, fields, doubtful);
    return matched + match_by(loose_key, names, taken, columns, fields, doubtful);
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
