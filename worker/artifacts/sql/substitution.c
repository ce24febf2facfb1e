#include "worker/artifacts/sql/substitution.h"

#include <string.h>

#include "common/error.h"

/* The start of the token that a letter would belong to, if it came next. It is "" if that letter would begin one. */
static const char *open_token(const SqlSyntax *syntax, GString *sql)
{
    g_string_append_c(sql, 'x');
    const char *token = sql->str;
    for (const char *end = NULL; *(end = sql_skip_token(syntax, token));)
        token = end;
    g_string_truncate(sql, sql->len - 1);
    return token;
}

static void append_doubling(GString *sql, const char *value, const char *special)
{
    for (; *value; value++) {
        if (strchr(special, *value))
            g_string_append_c(sql, *value);
        g_string_append_c(sql, *value);
    }
}

static bool matches(const char *pattern, const char *value)
{
    return g_regex_match_simple(pattern, value, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0);
}

/* The spaces keep it from joining its neighbours, as in 1--1. */
static void append_literal(GString *sql, const SqlSyntax *syntax, const char *value)
{
    bool is_number = syntax->typed_literals && matches("^(0|-?[1-9][0-9]{0,17})$", value);
    g_string_append(sql, is_number ? " " : " '");
    append_doubling(sql, value, "'");
    g_string_append(sql, is_number ? " " : "' ");
}

static bool append_if(GString *sql, const char *pattern, const char *value, const char *where, GError **error)
{
    g_string_append(sql, value);
    return matches(pattern, value) ||
           fail(error, "batch.config",
                "an expression %s has a value that could be taken for SQL\nhint: Pass a value as :name, with the "
                "property \"param.name\", and put double quotes around a name.",
                where);
}

static bool ends_with_comparison(const SqlSyntax *syntax, const char *sql)
{
    const char *last = "";
    for (const char *at = sql_skip_filler(syntax, sql, ' '); *at; at = sql_next_token(syntax, at))
        last = at;
    return *last && (strchr("=<>", *last) || sql_token_is(syntax, last, "LIKE"));
}

/* Only after a comparison is it surely meant as a value. Elsewhere, to quote a condition would silently match no row.
 */
static bool append_number_name_or_value(GString *sql, const SqlSyntax *syntax, const char *value, GError **error)
{
#define NUMBER "-?(0|[1-9][0-9]*)(\\.[0-9]+)?"
    bool in_list = matches("(?i)\\bin\\s*\\(\\s*$", sql->str);
    if (matches(in_list ? "^" NUMBER "( *, *" NUMBER ")*$" : "^" NUMBER "$", value))
        g_string_append_printf(sql, " %s ", value);
    else if (ends_with_comparison(syntax, sql->str))
        append_literal(sql, syntax, value);
    else
        return append_if(sql, "^[A-Za-z0-9_.\\x80-\\xff]+$", value, "outside quotes", error);
    return true;
}

static bool append_unquoted(GString *sql, const SqlSyntax *syntax, const char *token, const char *value, char next,
                            SqlBareValues bare, GError **error)
{
    if (*token == '-' || *token == '/') /* a comment */
        return true;
    if (*token == '$' || *token == '[')
        return append_if(sql, "^(-?[A-Za-z0-9_.\\x80-\\xff])*$", value,
                         *token == '$' ? "in dollar quotes" : "in brackets", error);
    if (*token || g_str_has_suffix(sql->str, ".") || sql_is_word_byte(next) || next == '.')
        return append_if(sql, "^[A-Za-z0-9_\\x80-\\xff]*$", value, "that is part of a name", error);
    if (bare == SQL_BARE_MAY_BE_NAME)
        return append_number_name_or_value(sql, syntax, value, error);
    if (sql_is_blank(syntax, sql->str))
        return fail(error, "batch.config",
                    "an expression stands for the statement itself, but its value is never taken for SQL\nhint: Write "
                    "the SQL in the property.");
    append_literal(sql, syntax, value);
    return true;
}

static bool append_value(GString *sql, const SqlSyntax *syntax, const char *value, char next, SqlBareValues bare,
                         GError **error)
{
    const char *token = open_token(syntax, sql);
    if (*token == '\'' || *token == '"' || *token == '`')
        append_doubling(sql, value, (char[]){*token, '\0'});
    else if (g_ascii_toupper(*token) == 'E' && token[1] == '\'')
        append_doubling(sql, value, "'\\");
    else
        return append_unquoted(sql, syntax, token, value, next, bare, error);
    return true;
}

/* Whether one expression is all that there is, but for spaces. */
static bool is_one_expression(const BatchSpan *spans, size_t count)
{
    size_t expressions = 0;
    for (size_t i = 0; i < count; i++) {
        g_autofree char *text = g_strndup(spans[i].text.data, spans[i].text.size);
        if (spans[i].kind != BATCH_SPAN_LITERAL)
            expressions += i == 0 || spans[i - 1].kind == BATCH_SPAN_LITERAL;
        else if (text && *g_strstrip(text))
            return false;
    }
    return expressions == 1;
}

char *sql_substitute(const SqlSyntax *syntax, const BatchSpan *spans, size_t count, SqlBareValues bare, GError **error)
{
    g_autoptr(GString) sql = g_string_new(NULL), value = g_string_new(NULL);
    bool is_sql = bare == SQL_BARE_MAY_BE_NAME && is_one_expression(spans, count);
    for (size_t i = 0; i < count; i++) {
        bool literal = is_sql || spans[i].kind == BATCH_SPAN_LITERAL, last = i + 1 == count;
        g_string_append_len(literal ? sql : value, spans[i].text.data, (gssize)spans[i].text.size);
        /* Expressions that touch make one value. */
        if (literal || (!last && spans[i + 1].kind != BATCH_SPAN_LITERAL))
            continue;
        const char *next = last || spans[i + 1].text.size == 0 ? "" : spans[i + 1].text.data;
        if (!append_value(sql, syntax, value->str, *next, bare, error))
            return NULL;
        g_string_truncate(value, 0);
    }
    return g_string_free(g_steal_pointer(&sql), false);
}
