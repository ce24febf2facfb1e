#include "worker/artifacts/sql/syntax.h"

#include <string.h>

#include "common/error.h"

/* Tokens. Each skip function takes a token's start, and returns its end; that of the text, if it is never closed. */

bool sql_is_word_byte(char byte)
{
    return g_ascii_isalnum(byte) || byte == '_' || (unsigned char)byte >= 0x80;
}

static const char *skip_word(const char *at)
{
    while (sql_is_word_byte(*at))
        at++;
    return at;
}

static const char *skip_past(const char *at, const char *closer)
{
    const char *found = strstr(at, closer);
    return found ? found + strlen(closer) : at + strlen(at);
}

static const char *skip_quoted(const char *at, bool backslash_escapes)
{
    char quote = *at++;
    for (; *at; at++) {
        if ((*at == quote && at[1] == quote) || (backslash_escapes && *at == '\\' && at[1]))
            at++;
        else if (*at == quote)
            return at + 1;
    }
    return at;
}

static const char *skip_dollar_quoted(const char *at)
{
    const char *tag_end = skip_word(at + 1);
    if (*tag_end != '$' || g_ascii_isdigit(at[1]))
        return tag_end;
    g_autofree char *tag = g_strndup(at, (size_t)(tag_end + 1 - at));
    return skip_past(tag_end + 1, tag);
}

/* Returns `at` itself if no comment starts there. */
static const char *skip_comment(const SqlSyntax *syntax, const char *at)
{
    if (at[0] == '-' && at[1] == '-')
        return skip_past(at, "\n");
    if (at[0] != '/' || at[1] != '*')
        return at;
    at += 2;
    for (size_t depth = 1; *at && depth > 0; at++) {
        if (at[0] == '*' && at[1] == '/')
            depth--, at++;
        else if (syntax->extended_quotes && at[0] == '/' && at[1] == '*')
            depth++, at++;
    }
    return at;
}

const char *sql_skip_token(const SqlSyntax *syntax, const char *at)
{
    if (*at == '\'' || *at == '"' || (syntax->bracket_quotes && *at == '`'))
        return skip_quoted(at, false);
    if (syntax->bracket_quotes && *at == '[')
        return skip_past(at, "]");
    if (syntax->extended_quotes && g_ascii_toupper(*at) == 'E' && at[1] == '\'')
        return skip_quoted(at + 1, true);
    if (syntax->extended_quotes && *at == '$')
        return skip_dollar_quoted(at);
    if (sql_is_word_byte(*at)) {
        while (sql_is_word_byte(*at) || *at == '$')
            at++;
        return at;
    }
    if (at[0] == ':' && at[1] == ':')
        return at + 2;
    const char *after_comment = skip_comment(syntax, at);
    return after_comment > at ? after_comment : at + 1;
}

const char *sql_skip_filler(const SqlSyntax *syntax, const char *at, char also)
{
    while (g_ascii_isspace(*at) || *at == also || skip_comment(syntax, at) > at)
        at = sql_skip_token(syntax, at);
    return at;
}

bool sql_token_is(const SqlSyntax *syntax, const char *at, const char *word)
{
    size_t length = strlen(word);
    return sql_skip_token(syntax, at) == at + length && g_ascii_strncasecmp(at, word, length) == 0;
}

const char *sql_next_token(const SqlSyntax *syntax, const char *at)
{
    return *at ? sql_skip_filler(syntax, sql_skip_token(syntax, at), ' ') : at;
}

bool sql_starts_with(const SqlSyntax *syntax, const char *text, const char *const *words)
{
    const char *start = sql_skip_filler(syntax, text, '(');
    g_autofree char *word = g_ascii_strup(start, skip_word(start) - start);
    return g_strv_contains(words, word);
}

bool sql_is_blank(const SqlSyntax *syntax, const char *text)
{
    return !*sql_skip_filler(syntax, text, ';');
}

bool sql_is_query(const SqlSyntax *syntax, const char *text)
{
    static const char *const verbs[] = {"SELECT", "WITH", "VALUES", "TABLE", NULL};
    return sql_starts_with(syntax, text, verbs);
}

char *sql_without_ending(const SqlSyntax *syntax, const char *text)
{
    const char *end = text;
    for (const char *at = sql_skip_filler(syntax, end, ';'); *at; at = sql_skip_filler(syntax, end, ';'))
        end = sql_skip_token(syntax, at);
    return g_strndup(text, (size_t)(end - text));
}

/* Names */

static char *unquote(const char *start, const char *end)
{
    bool quoted = end - start >= 2 && *start == '"' && end[-1] == '"';
    GString *name = g_string_new_len(start + quoted, end - start - (quoted ? 2 : 0));
    if (quoted)
        g_string_replace(name, "\"\"", "\"", 0);
    return g_string_free(name, false);
}

char *sql_first_ordering(const SqlSyntax *syntax, const char *text)
{
    int depth = 0;
    const char *at = sql_skip_filler(syntax, text, ' ');
    for (; *at && (depth > 0 || !sql_token_is(syntax, at, "ORDER")); at = sql_next_token(syntax, at))
        depth += (*at == '(') - (*at == ')');
    if (!*at)
        return NULL;
    at = sql_next_token(syntax, sql_next_token(syntax, at));
    while (*sql_next_token(syntax, at) == '.')
        at = sql_next_token(syntax, sql_next_token(syntax, at));
    return unquote(at, *at ? sql_skip_token(syntax, at) : at);
}

void sql_append_name(GString *sql, const char *name)
{
    g_string_append_c(sql, '"');
    for (; *name; name++) {
        if (*name == '"')
            g_string_append_c(sql, '"');
        g_string_append_c(sql, *name);
    }
    g_string_append_c(sql, '"');
}

void sql_append_names(GString *sql, const char *const *names)
{
    for (size_t i = 0; names[i]; i++) {
        g_string_append(sql, i ? ", " : "");
        sql_append_name(sql, names[i]);
    }
}

void sql_name_init(SqlName *name, const char *schema, const char *table)
{
    GString *quoted = g_string_new(NULL);
    if (schema) {
        sql_append_name(quoted, schema);
        g_string_append_c(quoted, '.');
    }
    sql_append_name(quoted, table);
    *name = (SqlName){.schema = g_strdup(schema), .table = g_strdup(table), .quoted = g_string_free(quoted, false)};
}

static const char *skip_name_part(const char *at)
{
    return strchrnul(*at == '"' ? skip_quoted(at, false) : at, '.');
}

bool sql_name_parse(SqlName *name, const char *text, GError **error)
{
    const char *dot = skip_name_part(text);
    const char *start = *dot ? dot + 1 : text;
    const char *end = skip_name_part(start);
    g_autofree char *schema = *dot ? unquote(text, dot) : NULL;
    g_autofree char *table = unquote(start, end);
    if (*end || !*table || (schema && !*schema))
        return fail(error, "batch.config",
                    "\"%s\" is not a table's name\nhint: Write NAME or SCHEMA.NAME, with double quotes around a part "
                    "that holds a dot.",
                    text);
    sql_name_init(name, schema, table);
    return true;
}

void sql_name_clear(SqlName *name)
{
    g_free(name->schema);
    g_free(name->table);
    g_free(name->quoted);
}

bool sql_names_equal(const SqlSyntax *syntax, const char *left, const char *right)
{
    return (syntax->names_ignore_case ? g_ascii_strcasecmp(left, right) : strcmp(left, right)) == 0;
}

bool sql_name_check(const SqlSyntax *syntax, const char *name, GError **error)
{
    return !syntax->longest_name || strlen(name) <= syntax->longest_name ||
           fail(error, "batch.config", "the name \"%s\" is longer than the %zu bytes that the database keeps", name,
                syntax->longest_name);
}

/* Placeholders */

void sql_append_parameter(GString *sql, const SqlSyntax *syntax, size_t number)
{
    if (syntax->numbered_parameters)
        g_string_append_printf(sql, "$%zu", number);
    else
        g_string_append_c(sql, '?');
}

/* The end of the :name that starts at `at`, or NULL. The colon of a slice, as in list[1:n], starts none. */
static const char *skip_placeholder(const char *text, const char *at)
{
    if (*at != ':' || (at > text && sql_is_word_byte(at[-1])))
        return NULL;
    if (at[1] == '"')
        return skip_quoted(at + 1, false);
    return sql_is_word_byte(at[1]) && !g_ascii_isdigit(at[1]) ? skip_word(at + 1) : NULL;
}

char *sql_replace_names(const SqlSyntax *syntax, const char *text, GPtrArray *names)
{
    GString *sql = g_string_new(NULL);
    for (const char *at = text, *end = NULL; *at; at = end) {
        end = skip_placeholder(text, at);
        if (end) {
            g_ptr_array_add(names, unquote(at + 1, end));
            sql_append_parameter(sql, syntax, names->len);
        } else {
            end = sql_skip_token(syntax, at);
            g_string_append_len(sql, at, end - at);
        }
    }
    return g_string_free(sql, false);
}

char *sql_replace_marks(const SqlSyntax *syntax, const char *text)
{
    GString *sql = g_string_new(NULL);
    size_t count = 0;
    for (const char *at = text, *end = NULL; *at; at = end) {
        end = sql_skip_token(syntax, at);
        if (*at == '?' && *end != '?')
            sql_append_parameter(sql, syntax, ++count);
        else
            g_string_append_len(sql, at, end - at);
        if (*at == '?' && *end == '?')
            end++;
    }
    return g_string_free(sql, false);
}

/* Inserts */

static void append_rows(GString *sql, const SqlSyntax *syntax, const char *const *columns, size_t rows)
{
    g_string_append(sql, " (");
    sql_append_names(sql, columns);
    g_string_append(sql, ") VALUES ");
    for (size_t row = 0, number = 0; row < rows; row++) {
        g_string_append(sql, row ? ", (" : "(");
        for (size_t i = 0; columns[i]; i++) {
            g_string_append(sql, i ? ", " : "");
            sql_append_parameter(sql, syntax, ++number);
        }
        g_string_append_c(sql, ')');
    }
}

static void append_upsert(GString *sql, const char *const *key, const char *const *updated)
{
    g_string_append(sql, " ON CONFLICT (");
    sql_append_names(sql, key);
    g_string_append(sql, *updated ? ") DO UPDATE SET " : ") DO NOTHING");
    for (size_t i = 0; updated[i]; i++) {
        g_string_append(sql, i ? ", " : "");
        sql_append_name(sql, updated[i]);
        g_string_append(sql, " = excluded.");
        sql_append_name(sql, updated[i]);
    }
}

char *sql_insert_text(const SqlSyntax *syntax, const SqlInsertText *insert, size_t rows)
{
    GString *sql = g_string_new("INSERT INTO ");
    g_string_append(sql, insert->table);
    if (*insert->columns)
        append_rows(sql, syntax, insert->columns, rows);
    else
        g_string_append(sql, " DEFAULT VALUES");
    if (*insert->key)
        append_upsert(sql, insert->key, insert->updated);
    return g_string_free(sql, false);
}
