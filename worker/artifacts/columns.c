#include "worker/artifacts/columns.h"

#include <string.h>

#include "common/decimal.h"
#include "common/error.h"
#include "common/value.h"

static const char *const type_names[] = {
    [BATCH_BOOL] = "bool", [BATCH_INT] = "int",   [BATCH_FLOAT] = "float",         [BATCH_DECIMAL] = "decimal",
    [BATCH_DATE] = "date", [BATCH_TEXT] = "text", [BATCH_TIMESTAMP] = "timestamp",
};

static const char *const storage_names[] = {
    [STORED_IMPLIED] = "decimal", [STORED_PACKED] = "packed", [STORED_ZONED] = "zoned"};

static const char *skip_spaces(const char *text)
{
    while (g_ascii_isspace(*text))
        text++;
    return text;
}

/* Takes the text up to the first of `stops` that stands outside parentheses. */
static char *take_until(const char **cursor, const char *stops)
{
    const char *start = *cursor, *at = start;
    for (int depth = 0; *at && (depth > 0 || !strchr(stops, *at)); at++)
        depth += (*at == '(') - (*at == ')' && depth > 0);
    *cursor = at;
    return g_strstrip(g_strndup(start, at - start));
}

/* NULL if the quote is not closed, or is followed by more of the name. */
static char *take_quoted(const char **cursor)
{
    g_autoptr(GString) name = g_string_new(NULL);
    for (const char *at = *cursor + 1; *at; at++) {
        if (*at == '"' && *++at != '"') {
            *cursor = skip_spaces(at);
            return strchr(":,", **cursor) ? g_strdup(name->str) : NULL;
        }
        g_string_append_c(name, *at);
    }
    return NULL;
}

static bool parse_format(Column *column, const char *text, GError **error)
{
    if (column->type != BATCH_DATE && column->type != BATCH_TIMESTAMP)
        return fail(error, "batch.config", "the type %s of \"%s\" takes nothing in parentheses",
                    type_names[column->type], column->name);
    if (!g_str_has_suffix(text, ")") || !strchr(text, '%'))
        return fail(error, "batch.config", "\"%s\" has the format \"%s\"\nhint: Write it like %s(%%d.%%m.%%Y).",
                    column->name, text, type_names[column->type]);
    column->format = g_strndup(text + 1, strlen(text) - 2);
    return true;
}

/* `text` is what stands from the parenthesis on, or NULL. */
static bool parse_places(Column *column, Storage storage, const char *text, GError **error)
{
    guint64 places = 0;
    g_autofree char *inside = text && g_str_has_suffix(text, ")") ? g_strndup(text + 1, strlen(text) - 2) : NULL;
    if (text && !(inside && g_ascii_string_to_unsigned(g_strstrip(inside), 10, 0, DECIMAL_MAX_DIGITS, &places, NULL)))
        return fail(error, "batch.config",
                    "\"%s\" has the type %s%s\nhint: The parentheses hold the number of places, as in %s(2).",
                    column->name, storage_names[storage], text, storage_names[storage]);
    column->type = BATCH_DECIMAL;
    column->typed = true;
    column->storage = storage;
    column->places = (uint8_t)places;
    return true;
}

static bool parse_type(Column *column, const char *text, GError **error)
{
    const char *format = strchr(text, '(');
    g_autofree char *name = g_strchomp(g_strndup(text, strcspn(text, "(")));
    for (Storage storage = format ? STORED_IMPLIED : STORED_PACKED; storage <= STORED_ZONED; storage++)
        if (g_ascii_strcasecmp(name, storage_names[storage]) == 0)
            return parse_places(column, storage, format, error);
    for (size_t type = 0; type < G_N_ELEMENTS(type_names); type++)
        if (type_names[type] && g_ascii_strcasecmp(name, type_names[type]) == 0) {
            column->type = (BatchType)type;
            column->typed = true;
            return !format || parse_format(column, format, error);
        }
    return fail(error, "batch.config",
                "\"%s\" has the unknown type \"%s\"\nhint: The types are text, int, decimal, float, bool, date and "
                "timestamp. A name that holds a colon goes in double quotes.",
                column->name, text);
}

static bool parse_column(const char **cursor, size_t number, Column *column, GError **error)
{
    *cursor = skip_spaces(*cursor);
    g_autofree char *name = **cursor == '"' ? take_quoted(cursor) : take_until(cursor, ":,");
    if (!name)
        return fail(error, "batch.config", "the quotes of name %zu do not enclose it", number);
    if (!*name)
        return fail(error, "batch.config", "column %zu has no name", number);
    *column = (Column){.name = name_intern(name), .type = BATCH_TEXT};
    if (**cursor != ':')
        return true;
    ++*cursor;
    g_autofree char *type = take_until(cursor, ",");
    return parse_type(column, type, error);
}

static bool parse_list(const char *text, Columns *columns, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    do {
        columns->items = g_renew(Column, columns->items, columns->count + 1);
        Column *column = &columns->items[columns->count];
        if (!parse_column(&text, columns->count + 1, column, error))
            return false;
        columns->count++;
        if (!g_hash_table_add(seen, (void *)column->name))
            return fail(error, "batch.config", "\"%s\" is named twice", column->name);
        g_ptr_array_add(names, (void *)column->name);
    } while (*text++ == ',' && *skip_spaces(text));
    columns->schema = batch_schema((const char *const *)names->pdata, names->len);
    return true;
}

static bool are_plain(const Columns *columns, GError **error)
{
    for (const Column *column = columns->items; column < columns->items + columns->count; column++)
        if (column->storage != STORED_PLAIN)
            return fail(error, "batch.config",
                        "\"%s\" has the type %s(%d), which is for fixed-width files\n"
                        "hint: Write decimal, which keeps the places that each value has.",
                        column->name, storage_names[column->storage], column->places);
    return true;
}

/* Always returns false. */
static bool give_up(const char *property, Columns *columns, GError **error)
{
    columns_clear(columns);
    g_prefix_error(error, "in the property \"%s\", ", property);
    return false;
}

bool columns_parse_fixed(const char *property, const char *text, Columns *columns, GError **error)
{
    *columns = (Columns){0};
    return parse_list(text, columns, error) || give_up(property, columns, error);
}

bool columns_parse(const char *text, Columns *columns, GError **error)
{
    return columns_parse_fixed("columns", text, columns, error) &&
           (are_plain(columns, error) || give_up("columns", columns, error));
}

void columns_clear(Columns *columns)
{
    for (size_t i = 0; i < columns->count; i++)
        g_free(columns->items[i].format);
    g_free(columns->items);
    *columns = (Columns){0};
}

char *columns_describe(const Columns *columns)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < columns->count; i++) {
        const Column *column = &columns->items[i];
        g_string_append_printf(text, "%s%s:", i ? ", " : "", column->name);
        if (column->storage == STORED_PLAIN)
            g_string_append(text, type_names[column->type]);
        else
            g_string_append_printf(text, "%s(%d)", storage_names[column->storage], column->places);
        if (column->format)
            g_string_append_printf(text, "(%s)", column->format);
    }
    return g_string_free(text, FALSE);
}
