#include <glib.h>
#include <string.h>

#include "common/error.h"
#include "common/value_text.h"
#include "worker/artifacts/sql/database.h"
#include "worker/artifacts/sql/postgres_value.h"

#define ADD_CASES(cases, check)                      \
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) \
    g_test_add_data_func((cases)[i].path, &(cases)[i], check)

static BatchValue value_of(BatchType type, const char *text)
{
    BatchValue value = batch_text(text, strlen(text));
    if (type != BATCH_TEXT)
        g_assert_true(scalar_parse(type, (BatchBytes){text, strlen(text)}, &value, NULL));
    return value;
}

/* With no names, the placeholders are question marks. */
static const struct Placeholders {
    const char *path;
    const SqlDriver *driver;
    const char *text, *replaced, *names;
} placeholders[] = {
    {"/sql/names/repeat", &postgres_driver, "f(:a,:b_2,:a)", "f($1,$2,$3)", "a|b_2|a"},
    {"/sql/names/quoted", &sqlite_driver, "f(:\"a \"\"b\"\"\", :größe)", "f(?, ?)", "a \"b\"|größe"},
    {"/sql/names/not-in-quotes", &sqlite_driver, "'it'':a' \":b\" [ :c] `:d` :e", "'it'':a' \":b\" [ :c] `:d` ?", "e"},
    {"/sql/names/not-in-comments", &sqlite_driver, "-- :a\n/* /* :b */ :c", "-- :a\n/* /* :b */ ?", "c"},
    {"/sql/names/comments-nest", &postgres_driver, "/* /* */ :a */ :b", "/* /* */ :a */ $1", "b"},
    {"/sql/names/casts-and-slices", &postgres_driver, ":a::int + x[1:n] + x[:b]", "$1::int + x[1:n] + x[$2]", "a|b"},
    {"/sql/names/dollar-quotes", &postgres_driver, "$q$ :a $$ $q$ a$b$ :c", "$q$ :a $$ $q$ a$b$ $1", "c"},
    {"/sql/names/backslashes", &postgres_driver, "E'\\' :a' '\\' :b", "E'\\' :a' '\\' $1", "b"},
    {"/sql/names/unclosed", &postgres_driver, ":a ' :b", "$1 ' :b", "a"},
    {"/sql/marks/numbered", &postgres_driver, "? '?' j ?? ?", "$1 '?' j ? $2", NULL},
};

static void check_placeholders(const void *row)
{
    const struct Placeholders *c = row;
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    const SqlSyntax *syntax = &c->driver->syntax;
    g_autofree char *replaced =
        c->names ? sql_replace_names(syntax, c->text, names) : sql_replace_marks(syntax, c->text);
    g_assert_cmpstr(replaced, ==, c->replaced);
    g_ptr_array_add(names, NULL);
    g_autofree char *joined = g_strjoinv("|", (char **)names->pdata);
    g_assert_cmpstr(joined, ==, c->names ? c->names : "");
}

static const struct Name {
    const char *path, *text, *quoted;
} table_names[] = {
    {"/sql/table/plain", "Pay roll", "\"Pay roll\""},
    {"/sql/table/qualified", "hr.pay", "\"hr\".\"pay\""},
    {"/sql/table/dot-in-quotes", "\"a.b\".\"c\"\"d\"", "\"a.b\".\"c\"\"d\""},
    {"/sql/table/stray-quote", "t\"; drop", "\"t\"\"; drop\""},
    {"/sql/table/three-parts", "a.b.c", NULL},
    {"/sql/table/empty-part", ".t", NULL},
};

static void check_table_name(const void *row)
{
    const struct Name *c = row;
    SqlName name = {0};
    g_assert_cmpint(sql_name_parse(&name, c->text, NULL), ==, c->quoted != NULL);
    g_assert_cmpstr(name.quoted, ==, c->quoted);
    sql_name_clear(&name);
}

static const struct Fit {
    const char *path, *text;
    BatchType type;
    SqlKeeps keeps;
    int size, places;
    bool fits;
} fits[] = {
    {"/sql/fit/zeros-are-no-places", "999.9900", BATCH_DECIMAL, SQL_KEEPS_PLACES, 5, 2, true},
    {"/sql/fit/too-many-places", "0.001", BATCH_DECIMAL, SQL_KEEPS_PLACES, 5, 2, false},
    {"/sql/fit/too-large", "-1000", BATCH_INT, SQL_KEEPS_PLACES, 5, 2, false},
    {"/sql/fit/only-places", "0.05", BATCH_DECIMAL, SQL_KEEPS_PLACES, 2, 2, true},
    {"/sql/fit/zero", "0.000", BATCH_DECIMAL, SQL_KEEPS_PLACES, 2, 2, true},
    {"/sql/fit/rounds-to-hundreds", "1250", BATCH_INT, SQL_KEEPS_PLACES, 2, -2, false},
    {"/sql/fit/fifteen-digits", "1234567890123.450", BATCH_DECIMAL, SQL_KEEPS_INT_OR_FLOAT, .fits = true},
    {"/sql/fit/sixteen-digits", "1234567890123.456", BATCH_DECIMAL, SQL_KEEPS_INT_OR_FLOAT, .fits = false},
    {"/sql/fit/least-integer", "-9223372036854775808", BATCH_INT, SQL_KEEPS_INT_OR_FLOAT, .fits = true},
    {"/sql/fit/integer-as-float", "9007199254740993", BATCH_INT, SQL_KEEPS_FLOAT, .fits = false},
    {"/sql/fit/characters-not-bytes", "äöü  ", BATCH_TEXT, SQL_KEEPS_CHARACTERS, 3, .fits = true},
    {"/sql/fit/too-long", "abcd", BATCH_TEXT, SQL_KEEPS_CHARACTERS, 3, .fits = false},
};

static void check_fit(const void *row)
{
    const struct Fit *c = row;
    SqlColumn column = {.keeps = c->keeps, .size = c->size, .places = c->places};
    BatchValue value = value_of(c->type, c->text);
    g_assert_cmpint(sql_column_check(&column, &value, NULL), ==, c->fits);
}

/* The bytes follow the length. A numeric has its count of groups, weight, sign and scale, and then the groups. */
static const struct Binary {
    const char *path, *text;
    BatchType type;
    uint32_t column;
    const char *hex;
} binaries[] = {
    {"/sql/binary/smallint", "-2", BATCH_INT, PG_INT2, "00000002fffe"},
    {"/sql/binary/past-smallint", "32768", BATCH_INT, PG_INT2, NULL},
    {"/sql/binary/float", "1.5", BATCH_FLOAT, PG_FLOAT8, "000000083ff8000000000000"},
    {"/sql/binary/date", "1999-12-31", BATCH_DATE, PG_DATE, "00000004ffffffff"},
    {"/sql/binary/timestamp", "2000-01-01T00:00:01", BATCH_TIMESTAMP, PG_TIMESTAMP, "0000000800000000000f4240"},
    {"/sql/binary/no-zone-is-not-utc", "2000-01-01T00:00:01", BATCH_TIMESTAMP, PG_TIMESTAMPTZ, NULL},
    {"/sql/binary/numeric", "-10002.50", BATCH_DECIMAL, PG_NUMERIC, "0000000e0003000140000002000100021388"},
    {"/sql/binary/small-numeric", "0.00001", BATCH_DECIMAL, PG_NUMERIC, "0000000a0001fffe0000000503e8"},
    {"/sql/binary/text-needs-parsing", "1", BATCH_TEXT, PG_INT4, NULL},
};

static void check_binary(const void *row)
{
    const struct Binary *c = row;
    BatchValue value = value_of(c->type, c->text);
    g_assert_cmpint(postgres_has_binary(&value, c->column), ==, c->hex != NULL);
    if (!c->hex)
        return;
    g_autoptr(GString) bytes = g_string_new(NULL), hex = g_string_new(NULL);
    postgres_append_binary(bytes, &value, c->column);
    for (size_t i = 0; i < bytes->len; i++)
        g_string_append_printf(hex, "%02x", (unsigned char)bytes->str[i]);
    g_assert_cmpstr(hex->str, ==, c->hex);
}

static const struct Url {
    const char *path, *url, *name;
} urls[] = {
    {"/sql/url/missing-file", "sqlite:///no-such-folder/a/../b.db", "/no-such-folder/b.db"},
    {"/sql/url/memory", "sqlite::memory:", NULL},
    {"/sql/url/file-on-a-host", "sqlite://pay.db", NULL},
    {"/sql/url/password-is-masked", "postgres://ada:pw@db/pay?user=a@b", "postgres://ada:****"},
    {"/sql/url/slash-in-password", "postgresql://ada:p/w@db/pay", NULL},
    {"/sql/url/unknown-kind", "mysql://db/pay", NULL},
};

static void check_url(const void *row)
{
    const struct Url *c = row;
    g_autoptr(GError) error = NULL;
    SqlDatabase *database = sql_database_new(c->url, 1, &error);
    if (c->name) {
        g_assert_true(g_str_has_prefix(database->name, c->name));
        sql_database_free(database);
    } else {
        g_assert_cmpstr(error_class(error), ==, "batch.config");
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_CASES(placeholders, check_placeholders);
    ADD_CASES(table_names, check_table_name);
    ADD_CASES(fits, check_fit);
    ADD_CASES(binaries, check_binary);
    ADD_CASES(urls, check_url);
    return g_test_run();
}
