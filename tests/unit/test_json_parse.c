#include <string.h>

#include "common/error.h"
#include "common/json.h"
#include "common/limits.h"
#include "common/value.h"

/* `expected` is the value as JSON again or, with a class, a part of the message. */
static const struct Case {
    const char *name, *text, *expected, *error_class;
} cases[] = {
    {"keys-keep-their-order", " {\"b\": [1, {}, []], \"a\": {\"z\": null, \"y\": true}}\r\n",
     "{\"b\":[1,{},[]],\"a\":{\"z\":null,\"y\":true}}", NULL},
    {"numbers-keep-their-digits", "[1.50,-0.001,9007199254740993,-9223372036854775808,12345678901234567890.10]",
     "[1.50,-0.001,9007199254740993,-9223372036854775808,12345678901234567890.10]", NULL},
    {"exponents", "[1e3,1.50E+1,25e-3,1e30]", "[1000,15.0,0.025,1000000000000000000000000000000]", NULL},
    {"floats-beyond-decimals", "[1.5e300,-2e-300,0e-99]", "[1.5e+300,-2e-300,0]", NULL},
    {"lone-number", "12", "12", NULL},
    {"lone-text", "\"a\"", "\"a\"", NULL},
    {"lone-word", "null", "null", NULL},
    {"escapes", "[\"\\u00e9\\ud83d\\ude00\\n\\u0000\",\"\\\\ud800\"]", "[\"é😀\\n\\u0000\",\"\\\\ud800\"]", NULL},
    {"odd-keys", "{\"a\\u0000b\":1,\"a\":2,\"\":3}", "{\"a\\u0000b\":1,\"a\":2,\"\":3}", NULL},
    {"too-many-digits", "1234567890123456789012345678901234567891", "more than 38 digits", "batch.data.value"},
    {"too-large", "[1e999]", "1e999", "batch.data.value"},
    {"too-small", "[1e-999]", "1e-999", "batch.data.value"},
    {"empty", " ", "empty", "batch.data.parse"},
    {"leading-zeros", "007", "more follows", "batch.data.parse"},
    {"second-value", "{} {}", "character 3: more follows", "batch.data.parse"},
    {"cut-second-value", "{} \"a}", "more follows", "batch.data.parse"},
    {"cut-object", "{\"a\":1", "ends before", "batch.data.parse"},
    {"cut-text", "\"a", "ends before", "batch.data.parse"},
    {"cut-word", "tru", "not valid JSON", "batch.data.parse"},
    {"python", "{'id': 1}", "no single quotes", "batch.data.parse"},
    {"none", "[None]", "spells it null", "batch.data.parse"},
    {"login-page", "<html>", "HTML or XML", "batch.data.parse"},
    {"nan", "[NaN]", "no NaN", "batch.data.parse"},
    {"infinity", "[-Infinity]", "no NaN or Infinity", "batch.data.parse"},
    {"place", "{\"a\":1,\n\"é\":x}", "character 5 of its line 2", "batch.data.parse"},
    {"repeated-key", "{\"a\":1,\"b\":2,\"\\u0061\":3}", "the key \"a\" twice", "batch.data.parse"},
    {"overlong-utf8", "\"\xc0\xaf\"", "not UTF-8", "batch.data.parse"},
    {"first-half-alone", "\"\\ud83dx\"", "surrogate", "batch.data.parse"},
    {"first-half-twice", "\"\\ud83d\\ud83d\"", "surrogate", "batch.data.parse"},
    {"second-half-alone", "\"\\ude00\"", "surrogate", "batch.data.parse"},
};

static BatchBytes bytes(const char *text)
{
    return (BatchBytes){text, strlen(text)};
}

static void *alloc(void *arena, size_t size)
{
    return arena_alloc(arena, size);
}

static void check_outcome(const struct Case *c, bool parsed, const BatchValue *value, GError **error)
{
    g_assert_cmpstr(parsed ? NULL : error_class(*error), ==, c->error_class);
    g_autoptr(GString) again = g_string_new(parsed ? NULL : (*error)->message);
    if (parsed)
        json_append(again, value, false);
    if (parsed || !strstr(again->str, c->expected))
        g_assert_cmpstr(again->str, ==, c->expected);
    g_clear_error(error);
}

static void check(const void *row)
{
    const struct Case *c = row;
    g_auto(Arena) arena = {0};
    g_autoptr(GError) error = NULL;
    BatchValue value;
    check_outcome(c, json_parse(bytes(c->text), &arena, &value, &error), &value, &error);

    /* No text leaves anything behind for the next. */
    g_autoptr(JsonParser) parser = json_parser_new(&(JsonOptions){.alloc = alloc, .owner = &arena});
    for (const struct Case *next = cases; next < cases + G_N_ELEMENTS(cases); next++) {
        check_outcome(c, json_parser_read(parser, bytes(c->text), &value, &error), &value, &error);
        check_outcome(next, json_parser_read(parser, bytes(next->text), &value, &error), &value, &error);
    }
}

static void nesting_has_a_limit(void)
{
    g_auto(Arena) arena = {0};
    for (size_t depth = MAX_VALUE_DEPTH; depth <= MAX_VALUE_DEPTH + 1; depth++) {
        g_autofree char *text = g_strnfill(2 * depth, ']');
        memset(text, '[', depth);
        BatchValue value;
        g_assert_cmpint(json_parse(bytes(text), &arena, &value, NULL), ==, depth == MAX_VALUE_DEPTH);
    }
}

static void keys_that_are_data_end_up_in_maps(void)
{
    g_auto(Arena) arena = {0};
    g_autoptr(JsonParser) parser = json_parser_new(&(JsonOptions){.alloc = alloc, .owner = &arena});
    BatchValue first, value;
    g_assert_true(json_parser_read(parser, bytes("{\"id\":1}"), &first, NULL));
    for (int i = 0; i < 60000; i++) {
        g_autofree char *key = g_strdup_printf("key%d", i);
        g_autofree char *text = g_strdup_printf("{\"%s\":%d}", key, i);
        g_assert_true(json_parser_read(parser, bytes(text), &value, NULL));
        g_assert_cmpint(batch_lookup(&value, key)->as.integer, ==, i);
    }
    g_assert_cmpint(value.type, ==, BATCH_MAP);
    g_assert_true(json_parser_read(parser, bytes("{\"id\":2}"), &value, NULL));
    g_assert_true(value.type == BATCH_RECORD && value.as.many.schema == first.as.many.schema);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat("/json-parse/", cases[i].name, NULL);
        g_test_add_data_func(path, &cases[i], check);
    }
    g_test_add_func("/json-parse/nesting-has-a-limit", nesting_has_a_limit);
    g_test_add_func("/json-parse/keys-that-are-data-end-up-in-maps", keys_that_are_data_end_up_in_maps);
    return g_test_run();
}
