#include <inttypes.h>
#include <math.h>

#include "common/decimal.h"
#include "common/json.h"
#include "common/value.h"
#include "common/value_text.h"

#define VALUE(kind, ...) ((BatchValue){.type = (kind), __VA_ARGS__})
#define INT(n) VALUE(BATCH_INT, .as.integer = (n))
#define FLOAT(x) VALUE(BATCH_FLOAT, .as.real = (x))
#define DECIMAL(n, places) VALUE(BATCH_DECIMAL, .scale = (places), .as.decimal = {(uint64_t)(n), (n) < 0 ? -1 : 0})
#define NINES(places) VALUE(BATCH_DECIMAL, .scale = (places), .as.decimal = {0x098a223fffffffff, 0x4b3b4ca85a86c47a})
#define DATE(days) VALUE(BATCH_DATE, .as.integer = (days))
#define TIME(microseconds, utc) VALUE(BATCH_TIMESTAMP, .scale = (utc), .as.integer = (microseconds))
#define TEXT(literal) VALUE(BATCH_TEXT, .length = sizeof(literal) - 1, .as.text = (literal))

static const struct Case {
    const char *path;
    BatchValue value;
    const char *text; /* NULL: not checked */
    const char *json; /* NULL: the same as the text */
} cases[] = {
    {"/format/null", {0}, "", "null"},
    {"/format/bool", {.type = BATCH_BOOL, .as.integer = 1}, "true", NULL},
    {"/format/int/zero", INT(0), "0", NULL},
    {"/format/int/eight-digits", INT(99999999), "99999999", NULL},
    {"/format/int/nine-digits", INT(100000000), "100000000", NULL},
    {"/format/int/least", INT(INT64_MIN), "-9223372036854775808", NULL},
    {"/format/decimal/keeps-its-places", DECIMAL(150, 2), "1.50", NULL},
    {"/format/decimal/zero", DECIMAL(0, 2), "0.00", NULL},
    {"/format/decimal/below-one", DECIMAL(-5, 3), "-0.005", NULL},
    {"/format/decimal/most-places", DECIMAL(7, 38), "0.00000000000000000000000000000000000007", NULL},
    {"/format/decimal/most-digits", NINES(2), "999999999999999999999999999999999999.99", NULL},
    {"/format/float/whole", FLOAT(3), "3", NULL},
    {"/format/float/short", FLOAT(-0.27), "-0.27", NULL},
    {"/format/float/seventeen-digits", FLOAT(0.30000000000000004), "0.30000000000000004", NULL},
    {"/format/float/large", FLOAT(1e300), "1e+300", NULL},
    {"/format/float/subnormal", FLOAT(5e-324), "5e-324", NULL},
    {"/format/float/infinite", FLOAT(-INFINITY), "-Infinity", "\"-Infinity\""},
    {"/format/float/nan", FLOAT(NAN), "NaN", "\"NaN\""},
    {"/format/date/leap-day", DATE(19782), "2024-02-29", "\"2024-02-29\""},
    {"/format/date/first", DATE(-719162), "0001-01-01", "\"0001-01-01\""},
    {"/format/timestamp/local", TIME(3723000000, 0), "1970-01-01T01:02:03", "\"1970-01-01T01:02:03\""},
    {"/format/timestamp/milliseconds", TIME(120000, 1), "1970-01-01T00:00:00.120Z", "\"1970-01-01T00:00:00.120Z\""},
    {"/format/timestamp/before-1970", TIME(-1, 0), "1969-12-31T23:59:59.999999", "\"1969-12-31T23:59:59.999999\""},
    {"/format/text/unicode", TEXT("Zoë 日本 😀"), "Zoë 日本 😀", "\"Zoë 日本 😀\""},
    {"/format/text/escapes", TEXT("\"\\\n\t\x01\0z"), NULL, "\"\\\"\\\\\\n\\t\\u0001\\u0000z\""},
    {"/format/text/not-utf8", TEXT("\xEB!\xC0\x80\xC3"), NULL, "\"\uFFFD!\uFFFD\uFFFD\uFFFD\""},
};

static void expect_json(const BatchValue *value, bool indented, const char *wanted)
{
    g_autoptr(GString) json = g_string_new(NULL);
    json_append(json, value, indented);
    g_assert_cmpstr(json->str, ==, wanted);
}

static char *text_of(BatchValue value)
{
    GString *text = g_string_new(NULL);
    value_append_text(text, &value);
    return g_string_free(text, false);
}

static void check(const void *row)
{
    const struct Case *c = row;
    g_autofree char *text = text_of(c->value);
    if (c->text)
        g_assert_cmpstr(text, ==, c->text);
    expect_json(&c->value, false, c->json ? c->json : c->text);
}

static void containers_are_json(void)
{
    BatchValue members[] = {INT(1), {.type = BATCH_LIST}}, pair[] = {INT(7), {0}};
    BatchValue fields[] = {{.type = BATCH_LIST, .length = 2, .as.many.values = members},
                           {.type = BATCH_MAP, .length = 2, .as.many.values = pair}};
    BatchValue record = {
        .type = BATCH_RECORD, .length = 2, .as.many = {fields, batch_schema((const char *[]){"a", "b"}, 2)}};
    g_autofree char *text = text_of(record);
    g_assert_cmpstr(text, ==, "{\"a\":[1,[]],\"b\":{\"7\":null}}");
    expect_json(&record, true, "{\n  \"a\": [\n    1,\n    []\n  ],\n  \"b\": {\n    \"7\": null\n  }\n}");
}

static uint64_t random_bits(GRand *random)
{
    uint64_t high = g_rand_int(random);
    return high << 32 | g_rand_int(random);
}

static void decimals_agree_with_printf(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 200000; i++) {
        uint64_t digits = random_bits(random) >> i % 64;
        int scale = g_rand_int_range(random, 0, 12);
        g_autoptr(GString) wanted = g_string_new(NULL);
        g_string_printf(wanted, "%0*" PRIu64, scale + 1, digits);
        if (scale > 0)
            g_string_insert_c(wanted, (gssize)wanted->len - scale, '.');
        g_autofree char *text = text_of(decimal_make(digits, scale));
        g_assert_cmpstr(text, ==, wanted->str);
    }
}

static void floats_read_back(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int i = 0; i < 20000; i++) {
        double real = ldexp((double)(random_bits(random) >> i % 64), g_rand_int_range(random, -90, 10));
        g_autofree char *text = text_of(FLOAT(real));
        g_assert_cmpfloat(g_ascii_strtod(text, NULL), ==, real);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_test_add_data_func(cases[i].path, &cases[i], check);
    g_test_add_func("/format/containers-are-json", containers_are_json);
    g_test_add_func("/format/decimals-agree-with-printf", decimals_agree_with_printf);
    g_test_add_func("/format/floats-read-back", floats_read_back);
    return g_test_run();
}
