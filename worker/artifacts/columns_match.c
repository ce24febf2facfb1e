/* Finds columns among the names that a file has. */
#include "worker/artifacts/columns.h"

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
static size_t match_by(char *(*key_of)(const char *), const char *const *names, size_t count, bool *taken,
                       const Columns *columns, size_t *fields, const Column **doubtful)
{
    g_autoptr(GHashTable) wanted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < columns->count; i++)
        if (fields[i] == COLUMN_UNMATCHED)
            g_hash_table_insert(wanted, key_of(columns->items[i].name), &fields[i]);
    size_t matched = 0;
    for (size_t i = 0; i < count && g_hash_table_size(wanted) > 0; i++) {
        g_autofree char *key = key_of(names[i]);
        size_t *field = taken[i] || !*key ? NULL : g_hash_table_lookup(wanted, key);
        if (field && *field != COLUMN_UNMATCHED) {
            *doubtful = &columns->items[field - fields];
        } else if (field) {
            *field = i;
            taken[i] = true;
            matched++;
        }
    }
    return matched;
}

size_t columns_match(const Columns *columns, const char *const *names, size_t count, size_t *fields,
                     const Column **doubtful)
{
    g_autofree bool *taken = g_new0(bool, count + 1);
    for (size_t i = 0; i < columns->count; i++)
        fields[i] = COLUMN_UNMATCHED;
    *doubtful = NULL;
    size_t matched = match_by(exact_key, names, count, taken, columns, fields, doubtful);
    return matched + match_by(loose_key, names, count, taken, columns, fields, doubtful);
}
