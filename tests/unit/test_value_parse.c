/* Numbers, dates and truth values from text; the calendar; the list of columns. */
#include "common/calendar.h"
#include "common/error.h"
#include "worker/artifacts/file/input/field.h"

static const Notation semicolons = {.point_may_group = true};
static const Notation point = {.decimal_separator = '.'}, comma = {.decimal_separator = ','};
#define FORMAT(text) (&(const Notation){.date_format = (text)})

static const struct Case {
    BatchType type;
    const char *text;
    const char *wanted; /* the value as it is written; or "invalid", "ambiguous" or "range" */
    const Notation *notation;
} cases[] = {
    {BATCH_INT, " +007\u00a0", "7", NULL},
    {BATCH_INT, "\u22125", "-5", NULL},
    {BATCH_INT, "-9223372036854775808", "-9223372036854775808", NULL},
    {BATCH_INT, "9223372036854775808", "range", NULL},
    {BATCH_INT, "1.2E+3", "1200", NULL},
    {BATCH_INT, "4.0", "4", NULL},
    {BATCH_INT, "4.5", "invalid", NULL},
    {BATCH_INT, "1,000", "ambiguous", NULL},
    {BATCH_INT, "1.000", "ambiguous", &semicolons},
    {BATCH_INT, "1,234,567", "1234567", NULL},
    {BATCH_INT, "0x10", "invalid", NULL},
    {BATCH_INT, "-", "invalid", NULL},
    {BATCH_INT, "", "invalid", NULL},
    {BATCH_DECIMAL, "1.50", "1.50", NULL},
    {BATCH_DECIMAL, "-.5", "-0.5", NULL},
    {BATCH_DECIMAL, "1.234", "1.234", NULL},
    {BATCH_DECIMAL, "1,234", "ambiguous", NULL},
    {BATCH_DECIMAL, "1.234", "ambiguous", &semicolons},
    {BATCH_DECIMAL, "0.234", "0.234", &semicolons},
    {BATCH_DECIMAL, "1234.567", "1234.567", &semicolons},
    {BATCH_DECIMAL, "12,50", "12.50", &semicolons},
    {BATCH_DECIMAL, "1.234,5", "1234.5", NULL},
    {BATCH_DECIMAL, "1,234.5", "1234.5", NULL},
    {BATCH_DECIMAL, "12,34,567.5", "1234567.5", NULL},
    {BATCH_DECIMAL, "1\u202f234,5", "1234.5", NULL},
    {BATCH_DECIMAL, "1'234.567", "1234.567", &semicolons},
    {BATCH_DECIMAL, "1.234", "1234", &comma},
    {BATCH_DECIMAL, "1,234", "1.234", &comma},
    {BATCH_DECIMAL, "1.5", "invalid", &comma},
    {BATCH_DECIMAL, "1,234", "1234", &point},
    {BATCH_DECIMAL, "1,5", "invalid", &point},
    {BATCH_DECIMAL, "1.2.3", "invalid", NULL},
    {BATCH_DECIMAL, "12 34", "invalid", NULL},
    {BATCH_DECIMAL, "1.25e-3", "0.00125", NULL},
    {BATCH_DECIMAL, "1.234E+03", "1234", &semicolons},
    {BATCH_DECIMAL, "1e", "invalid", NULL},
    {BATCH_DECIMAL, "99999999999999999999999999999999999999", "99999999999999999999999999999999999999", NULL},
    {BATCH_DECIMAL, "1e38", "range", NULL},
    {BATCH_DECIMAL, "1e-39", "range", NULL},
    {BATCH_DECIMAL, "1e99999999999999999999", "range", NULL},
    {BATCH_DECIMAL, "NaN", "invalid", NULL},
    {BATCH_FLOAT, "0.1", "0.1", NULL},
    {BATCH_FLOAT, "0,30000000000000004", "0.30000000000000004", NULL},
    {BATCH_FLOAT, "1e999", "range", NULL},
    {BATCH_BOOL, "TRUE", "true", NULL},
    {BATCH_BOOL, "no", "false", NULL},
    {BATCH_BOOL, "2", "invalid", NULL},
    {BATCH_DATE, "2028-02-29", "2028-02-29", NULL},
    {BATCH_DATE, "2027-02-29", "invalid", NULL},
    {BATCH_DATE, "2027/3/4", "2027-03-04", NULL},
    {BATCH_DATE, "20270304", "2027-03-04", NULL},
    {BATCH_DATE, "04-MAR-2027", "2027-03-04", NULL},
    {BATCH_DATE, "Thursday, March 4th, 2027", "2027-03-04", NULL},
    {BATCH_DATE, "Sept. 4 2027", "2027-09-04", NULL},
    {BATCH_DATE, "13/04/2027", "2027-04-13", NULL},
    {BATCH_DATE, "04/13/2027", "2027-04-13", NULL},
    {BATCH_DATE, "03/04/2027", "ambiguous", NULL},
    {BATCH_DATE, "04-Mar-27", "ambiguous", NULL},
    {BATCH_DATE, "March 2027", "invalid", NULL},
    {BATCH_DATE, "46450", "invalid", NULL},
    {BATCH_DATE, "2027-03-04 00:00:00", "2027-03-04", NULL},
    {BATCH_DATE, "2027-03-04 10:00:00", "range", NULL},
    {BATCH_DATE, "3.4.2027", "2027-04-03", FORMAT("%d.%m.%Y")},
    {BATCH_DATE, "3.4.27", "invalid", FORMAT("%d.%m.%Y")},
    {BATCH_DATE, "31.4.2027", "invalid", FORMAT("%d.%m.%Y")},
    {BATCH_DATE, "04/13/2027", "invalid", FORMAT("%d/%m/%Y")},
    {BATCH_TIMESTAMP, "2027-03-04T05:06:07.123456000", "2027-03-04T05:06:07.123456", NULL},
    {BATCH_TIMESTAMP, "2027-03-04T05:06:07.1234567", "range", NULL},
    {BATCH_TIMESTAMP, "2027-03-04 05:06:07+05:30", "2027-03-03T23:36:07Z", NULL},
    {BATCH_TIMESTAMP, "20270304T050607Z", "2027-03-04T05:06:07Z", NULL},
    {BATCH_TIMESTAMP, "Mar 4, 2027 12:30 AM", "2027-03-04T00:30:00", NULL},
    {BATCH_TIMESTAMP, "2027-03-04 24:00", "invalid", NULL},
    {BATCH_TIMESTAMP, "2027-03-04 05:06 EST", "invalid", NULL},
    {BATCH_TIMESTAMP, "9999-12-31 23:00-02", "range", NULL},
    {BATCH_TIMESTAMP, "4/3/27 5:06:07.000008 -0100", "2027-03-04T06:06:07.000008Z", FORMAT("%d/%m/%y %T.%f %z")},
};

static void check_case(const void *row)
{
    const struct Case *c = row;
    const char *const results[] = {NULL, "invalid", "ambiguous", "range"};
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) found = g_string_new(NULL);
    BatchValue value;
    if (scalar_parse_as(c->notation ? c->notation : &(Notation){0}, c->type, (BatchBytes){c->text, strlen(c->text)},
                        &value, &error)) {
        value_append_text(found, &value);
    } else {
        g_assert_cmpstr(error_class(error), ==, "batch.data.value");
        g_assert_nonnull(strstr(error->message, c->text));
        g_string_append(found, results[error->code]);
    }
    g_assert_cmpstr(found->str, ==, c->wanted);
}

static void test_floats_round_as_strtod_does(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 50000; i++) {
        g_autofree char *text = g_strdup_printf("%u.%ue%d", g_rand_int(random) >> i % 32, g_rand_int(random) >> i % 31,
                                                g_rand_int_range(random, -30, 30));
        BatchValue value;
        g_assert_true(scalar_parse(BATCH_FLOAT, (BatchBytes){text, strlen(text)}, &value, NULL));
        g_assert_cmpfloat(value.as.real, ==, g_ascii_strtod(text, NULL));
    }
}

static void test_quick_numbers_agree_with_the_parser(void)
{
    static const char alphabet[] = "0123456789012345678901234567890123456789..,-/: \xb0";
    const Notation *const notations[] = {&(Notation){0}, &semicolons, &point, &comma};
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int i = 0; i < 200000; i++) {
        char window[48];
        for (size_t at = 0; at < sizeof window; at++)
            window[at] = alphabet[g_rand_int_range(random, 0, sizeof alphabet - 1)];
        BatchBytes text = {window + 24, g_rand_int_range(random, 0, 20)};
        Column column = {.name = "n", .type = i % 2 ? BATCH_INT : BATCH_DECIMAL};
        BatchValue quick = {0}, slow = {0};
        bool parsed = field_parse(&column, notations[i / 2 % 4], text, &slow, NULL);
        g_assert_cmpint(field_read(&column, notations[i / 2 % 4], text, &quick, NULL), ==, parsed);
        g_assert_true(!parsed || (quick.type == slow.type && quick.scale == slow.scale &&
                                  (!quick.type || decimal_digits(&quick) == decimal_digits(&slow))));
    }
}

static void test_calendar_agrees_with_glib(void)
{
    const int64_t first = -719162, last = 2932896;
    CivilDate date;
    for (int64_t days = first, back; days <= last; days++) {
        GDate known = {0};
        g_date_set_julian(&known, (guint32)(days - first + 1));
        g_assert_true(calendar_date(days, &date) && calendar_days(date, &back) && back == days);
        g_assert_true(date.year == g_date_get_year(&known) && date.month == (int)g_date_get_month(&known) &&
                      date.day == g_date_get_day(&known));
    }
    g_assert_false(calendar_date(first - 1, &date) || calendar_date(last + 1, &date));
}

static void test_columns(void)
{
    static const char *const lists[][2] = {
        {" id : INT,\n name,", "id:int, name:text"},
        {"hired:date(%b %d, %Y), at:timestamp(%H:%M)", "hired:date(%b %d, %Y), at:timestamp(%H:%M)"},
        {"pay (net, EUR):decimal, \"a:\"\"b\"\"\":bool", "pay (net, EUR):decimal, a:\"b\":bool"},
        {"a:money", "unknown type \"money\""},
        {"a,,b", "column 2 has no name"},
        {"a, a:int", "\"a\" is named twice"},
        {"a:int(3)", "takes nothing in parentheses"},
        {"a:packed(2)", "for fixed-width files"},
        {"a:decimal(9,2)", "the number of places"},
        {"a:date(dd.MM.yyyy)", "Write it like"},
        {"\"a, b", "do not enclose"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        g_autoptr(GError) error = NULL;
        g_auto(Columns) columns = {0};
        g_autofree char *found =
            columns_parse(lists[i][0], &columns, &error) ? columns_describe(&columns) : g_strdup(error->message);
        if (!error || !strstr(found, lists[i][1]))
            g_assert_cmpstr(found, ==, lists[i][1]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strdup_printf("/value-parse/spelling/%zu", i);
        g_test_add_data_func(path, &cases[i], check_case);
    }
    g_test_add_func("/value-parse/floats-round-as-strtod-does", test_floats_round_as_strtod_does);
    g_test_add_func("/value-parse/quick-numbers-agree-with-the-parser", test_quick_numbers_agree_with_the_parser);
    g_test_add_func("/calendar/agrees-with-glib", test_calendar_agrees_with_glib);
    g_test_add_func("/columns/lists", test_columns);
    return g_test_run();
}
