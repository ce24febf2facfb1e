#include <glib.h>
#include <string.h>

#include "common/collections.h"
#include "worker/artifacts/sql/driver.h"
#include "worker/artifacts/sql/script.h"
#include "worker/artifacts/sql/substitution.h"

/* Each statement follows a sign for its phase. NULL is a refusal. */
static const struct Script {
    const char *path;
    const SqlDriver *driver;
    const char *text, *statements;
} scripts[] = {
    {"/sql/script/quotes-and-comments", &sqlite_driver, ";a ';' [;]; -- ;\n b /* ; */;;", "|a ';' [;]|b /* ; */"},
    {"/sql/script/trigger", &sqlite_driver, "create trigger t begin select case when 1 then 2 end; update u; end; b",
     "|create trigger t begin select case when 1 then 2 end; update u; end|b"},
    {"/sql/script/column-named-begin", &sqlite_driver, "CREATE TABLE t (begin, end); b",
     "|CREATE TABLE t (begin, end)|b"},
    {"/sql/script/atomic-body", &postgres_driver, "CREATE PROCEDURE p() BEGIN ATOMIC a; END; b",
     "|CREATE PROCEDURE p() BEGIN ATOMIC a; END|b"},
    {"/sql/script/rule", &postgres_driver, "CREATE RULE r DO (a; b); DO $$c; d$$",
     "|CREATE RULE r DO (a; b)|DO $$c; d$$"},
    {"/sql/script/phases", &sqlite_driver, "PRAGMA foreign_keys=0; BEGIN; a; END; VACUUM",
     "<PRAGMA foreign_keys=0|a>VACUUM"},
    {"/sql/script/savepoints", &postgres_driver, "SAVEPOINT s; ROLLBACK TO s", "|SAVEPOINT s|ROLLBACK TO s"},
    {"/sql/script/vacuum-first", &sqlite_driver, "VACUUM; a", NULL},
    {"/sql/script/rollback", &sqlite_driver, "a; ROLLBACK", NULL},
    {"/sql/script/late-begin", &sqlite_driver, "a; BEGIN; b; COMMIT", NULL},
    {"/sql/script/isolation", &postgres_driver, "BEGIN ISOLATION LEVEL SERIALIZABLE; a", NULL},
};

static void check_script(const void *row)
{
    const struct Script *c = row;
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) statements = sql_script_parse(&c->driver->syntax, c->text, &error);
    g_assert_cmpint(error != NULL, ==, c->statements == NULL);
    if (error)
        return;
    g_autoptr(GString) found = g_string_new(NULL);
    FOR_EACH (const SqlScriptStatement, statement, statements)
        g_string_append_printf(found, "%c%s", "<|>"[statement->phase], statement -> text);
    g_assert_cmpstr(found->str, ==, c->statements);
}

/* NULL is a refusal. */
static const struct Substitution {
    const char *path;
    const SqlDriver *driver;
    SqlBareValues bare;
    const char *before, *value, *after, *result;
} substitutions[] = {
    {"/sql/value/bare", &postgres_driver, SQL_BARE_IS_VALUE, "a=", "1 OR b'", "", "a= '1 OR b''' "},
    {"/sql/value/whole-number", &sqlite_driver, SQL_BARE_IS_VALUE, "a-", "-1", "", "a- -1 "},
    {"/sql/value/leading-zeros", &sqlite_driver, SQL_BARE_IS_VALUE, "a=", "007", "", "a= '007' "},
    {"/sql/value/after-text", &sqlite_driver, SQL_BARE_IS_VALUE, "a 'b'||", "c", "", "a 'b'|| 'c' "},
    {"/sql/value/in-text", &sqlite_driver, SQL_BARE_MAY_BE_NAME, "a 'it''s ", "'\\", "'", "a 'it''s ''\\'"},
    {"/sql/value/in-escaped-text", &postgres_driver, SQL_BARE_IS_VALUE, "a e'", "\\'", "'", "a e'\\\\'''"},
    {"/sql/value/in-name", &postgres_driver, SQL_BARE_IS_VALUE, "a \"", "b\"'", "\"", "a \"b\"\"'\""},
    {"/sql/value/in-comment", &sqlite_driver, SQL_BARE_IS_VALUE, "a -- ", "\nb", "", "a -- "},
    {"/sql/value/part-of-name", &sqlite_driver, SQL_BARE_IS_VALUE, "a ", "größe", "_b", "a größe_b"},
    {"/sql/value/breaks-name", &sqlite_driver, SQL_BARE_IS_VALUE, "a_", "b c", "", NULL},
    {"/sql/value/breaks-brackets", &sqlite_driver, SQL_BARE_IS_VALUE, "a [", "b]", "]", NULL},
    {"/sql/value/date-in-body", &postgres_driver, SQL_BARE_IS_VALUE, "DO $$ '", "2027-01-02", "'$$",
     "DO $$ '2027-01-02'$$"},
    {"/sql/value/breaks-body", &postgres_driver, SQL_BARE_IS_VALUE, "DO $$ ", "1--", "$$", NULL},
    {"/sql/value/whole-statement", &postgres_driver, SQL_BARE_IS_VALUE, " ", "DROP TABLE t", "", NULL},
    {"/sql/value/as-name", &postgres_driver, SQL_BARE_MAY_BE_NAME, "FROM ", "a.b", "", "FROM a.b"},
    {"/sql/value/as-number", &postgres_driver, SQL_BARE_MAY_BE_NAME, "a-", "-1.5", "", "a- -1.5 "},
    {"/sql/value/list", &sqlite_driver, SQL_BARE_MAY_BE_NAME, "a IN (", "1, 2,-3", ")", "a IN ( 1, 2,-3 )"},
    {"/sql/value/compared", &sqlite_driver, SQL_BARE_MAY_BE_NAME, "a >= ", "0 or 1=1", "", "a >=  '0 or 1=1' "},
    {"/sql/value/compared-name", &sqlite_driver, SQL_BARE_MAY_BE_NAME, "id = /**/", "id", "", "id = /**/ 'id' "},
    {"/sql/value/as-condition", &sqlite_driver, SQL_BARE_MAY_BE_NAME, "WHERE ", "a > 1", "", NULL},
    {"/sql/value/as-whole-query", &sqlite_driver, SQL_BARE_MAY_BE_NAME, "\n", "SELECT 'a'", " ", "\nSELECT 'a' "},
};

static void check_substitution(const void *row)
{
    const struct Substitution *c = row;
    const BatchSpan spans[] = {{BATCH_SPAN_LITERAL, {c->before, strlen(c->before)}},
                               {BATCH_SPAN_DATA, {c->value, 1}},
                               {BATCH_SPAN_SECRET, {c->value + 1, strlen(c->value) - 1}},
                               {BATCH_SPAN_LITERAL, {c->after, strlen(c->after)}}};
    g_autofree char *result = sql_substitute(&c->driver->syntax, spans, G_N_ELEMENTS(spans), c->bare, NULL);
    g_assert_cmpstr(result, ==, c->result);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(scripts); i++)
        g_test_add_data_func(scripts[i].path, &scripts[i], check_script);
    for (size_t i = 0; i < G_N_ELEMENTS(substitutions); i++)
        g_test_add_data_func(substitutions[i].path, &substitutions[i], check_substitution);
    return g_test_run();
}
