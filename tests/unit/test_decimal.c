#include <glib.h>
#include <math.h>
#include <string.h>

#include "common/decimal.h"
#include "common/value_text.h"

#define NINES "99999999999999999999999999999999999999"
#define TINY "0.00000000000000000000000000000000000001"

/* `operation` is + - * /, or r to round. No result means an overflow. */
static const struct Case {
    const char *path, *left;
    char operation;
    const char *right, *result;
    int places;
    Rounding rounding;
} cases[] = {
    {"/decimal/add/keeps-the-most-places", "1.50", '+', "2.125", .result = "3.625"},
    {"/decimal/add/keeps-trailing-zeros", "1.50", '+', "1", .result = "2.50"},
    {"/decimal/add/carries-past-64-bits", "9223372036854775807", '+', "1", .result = "9223372036854775808"},
    {"/decimal/add/overflows", NINES, '+', "1", .result = NULL},
    {"/decimal/add/overflows-by-places", "1", '+', TINY, .result = NULL},
    {"/decimal/subtract/borrows-past-64-bits", "-9223372036854775808", '-', "1", .result = "-9223372036854775809"},
    {"/decimal/subtract/fits-though-an-operand-does-not", "1", '-', TINY, .result = "0." NINES},
    {"/decimal/subtract/has-no-negative-zero", "-" NINES, '-', "-" NINES, .result = "0"},
    {"/decimal/multiply/adds-places", "1000.10", '*', "0.27", .result = "270.0270"},
    {"/decimal/multiply/is-wide", "-9999999999999999999", '*', "9999999999999999999",
     .result = "-99999999999999999980000000000000000001"},
    {"/decimal/multiply/overflows", "10000000000000000000", '*', "10000000000000000000", .result = NULL},
    {"/decimal/multiply/overflows-128-bits", NINES, '*', NINES, .result = NULL},
    {"/decimal/multiply/overflows-by-places", TINY, '*', "0.1", .result = NULL},
    {"/decimal/round/tie-down-to-even", "2.345", 'r', NULL, "2.34", 2, ROUND_HALF_EVEN},
    {"/decimal/round/tie-up-to-even", "-2.355", 'r', NULL, "-2.36", 2, ROUND_HALF_EVEN},
    {"/decimal/round/past-the-tie", "2.34501", 'r', NULL, "2.35", 2, ROUND_HALF_EVEN},
    {"/decimal/round/half-up-leaves-zero", "-2.345", 'r', NULL, "-2.35", 2, ROUND_HALF_UP},
    {"/decimal/round/down-nears-zero", "-2.349", 'r', NULL, "-2.34", 2, ROUND_DOWN},
    {"/decimal/round/pads", "2.5", 'r', NULL, "2.500", 3, ROUND_HALF_EVEN},
    {"/decimal/round/least-integer", "-9223372036854775808", 'r', NULL, "-9223372036854775808", 0, ROUND_HALF_UP},
    {"/decimal/round/drops-38-places", "0." NINES, 'r', NULL, "1", 0, ROUND_HALF_EVEN},
    {"/decimal/round/overflows", NINES, 'r', NULL, NULL, 1, ROUND_HALF_EVEN},
    {"/decimal/divide/thirds", "2", '/', "3", "0.6667", 4, ROUND_HALF_EVEN},
    {"/decimal/divide/tie", "1", '/', "-8", "-0.12", 2, ROUND_HALF_EVEN},
    {"/decimal/divide/long", "33333333333333333333333333333333333333", '/', NINES,
     "0.33333333333333333333333333333333333333", 38, ROUND_HALF_UP},
    {"/decimal/divide/vanishes", TINY, '/', NINES, "0.00", 2, ROUND_HALF_UP},
    {"/decimal/divide/overflows", "1", '/', TINY, NULL, 0, ROUND_DOWN},
};

static const struct DoubleCase {
    const char *path;
    double real;
    const char *result;
} double_cases[] = {
    {"/decimal/double/as-written", 0.27, "0.27"},
    {"/decimal/double/negative", -1234.5678, "-1234.5678"},
    {"/decimal/double/fifteen-digits", 0.123456789012345, "0.123456789012345"},
    {"/decimal/double/largest-whole", 9007199254740991, "9007199254740991"},
    {"/decimal/double/large", 1.5e30, "1500000000000000000000000000000"},
    {"/decimal/double/small", 1e-38, TINY},
    {"/decimal/double/binary-noise", 0.1 + 0.2, "0.3"},
    {"/decimal/double/endless", 1.0 / 3, NULL},
    {"/decimal/double/rounded-whole", 0x1p53, NULL},
    {"/decimal/double/too-large", 1e38, NULL},
    {"/decimal/double/too-small", 1e-39, NULL},
    {"/decimal/double/infinite", INFINITY, NULL},
    {"/decimal/double/not-a-number", NAN, NULL},
};

enum { TRIALS = 100000, SEED = 38 };

static BatchValue parse(const char *text)
{
    BatchValue value;
    g_assert_true(scalar_parse(BATCH_DECIMAL, (BatchBytes){text, strlen(text)}, &value, NULL));
    return value;
}

static void expect(bool fits, const BatchValue *value, const char *wanted)
{
    char text[SCALAR_TEXT_ROOM + 1];
    if (fits)
        *scalar_format(value, text) = '\0';
    g_assert_cmpstr(fits ? text : NULL, ==, wanted);
}

static bool calculate(const struct Case *c, BatchValue *value)
{
    if (c->operation == 'r')
        return decimal_round(value, c->places, c->rounding, value);
    BatchValue right = parse(c->right);
    if (c->operation == '/')
        return decimal_divide(value, &right, c->places, c->rounding, value);
    if (c->operation == '*')
        return decimal_multiply(value, &right, value);
    return c->operation == '+' ? decimal_add(value, &right, value) : decimal_subtract(value, &right, value);
}

static void check(const void *row)
{
    const struct Case *c = row;
    BatchValue value = parse(c->left);
    expect(calculate(c, &value), &value, c->result);
}

static void check_double(const void *row)
{
    const struct DoubleCase *c = row;
    BatchValue value;
    expect(decimal_from_double(c->real, &value), &value, c->result);
}

static BatchValue random_decimal(GRand *random, int most_digits)
{
    Digits digits = 0;
    for (int count = g_rand_int_range(random, 1, most_digits + 1); count > 0; count--)
        digits = digits * 10 + g_rand_int_range(random, 0, 10);
    int scale = g_rand_int_range(random, 0, most_digits + 1);
    return decimal_make(g_rand_boolean(random) ? digits : -digits, scale);
}

static void check_subtracting_undoes_adding(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (int i = 0; i < TRIALS; i++) {
        BatchValue a = random_decimal(random, 18), b = random_decimal(random, 18), sum, back, zero = batch_int(0);
        g_assert_true(decimal_add(&a, &b, &sum) && decimal_subtract(&sum, &b, &back));
        g_assert_cmpint(decimal_compare(&back, &a), ==, 0);
        g_assert_cmpint(decimal_compare(&sum, &a), ==, decimal_compare(&b, &zero));
    }
}

static void check_dividing_undoes_multiplying(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (int i = 0; i < TRIALS; i++) {
        BatchValue a = random_decimal(random, 19), b = random_decimal(random, 19), product, back;
        if (decimal_digits(&b) == 0)
            continue;
        g_assert_true(decimal_multiply(&a, &b, &product) && decimal_divide(&product, &b, a.scale, ROUND_DOWN, &back));
        g_assert_true(decimal_digits(&back) == decimal_digits(&a));
    }
}

/* Rounding multiplies by a reciprocal; dividing by one really divides. */
static void check_rounding_agrees_with_dividing(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (int i = 0; i < TRIALS; i++) {
        BatchValue value = random_decimal(random, 19), one = batch_int(1), rounded, divided;
        int places = g_rand_int_range(random, 0, value.scale + 1);
        Rounding rounding = (Rounding)(i % 3);
        g_assert_true(decimal_round(&value, places, rounding, &rounded));
        g_assert_true(decimal_divide(&value, &one, places, rounding, &divided));
        g_assert_true(decimal_digits(&rounded) == decimal_digits(&divided));
    }
}

static void check_fifteen_digits_survive_a_double(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (int i = 0; i < TRIALS; i++) {
        BatchValue written = random_decimal(random, 15), read;
        written.scale = (uint8_t)g_rand_int_range(random, 0, DECIMAL_MAX_DIGITS + 1);
        char text[SCALAR_TEXT_ROOM + 1];
        *scalar_format(&written, text) = '\0';
        g_assert_true(decimal_from_double(g_ascii_strtod(text, NULL), &read));
        g_assert_cmpint(decimal_compare(&read, &written), ==, 0);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_test_add_data_func(cases[i].path, &cases[i], check);
    for (size_t i = 0; i < G_N_ELEMENTS(double_cases); i++)
        g_test_add_data_func(double_cases[i].path, &double_cases[i], check_double);
    g_test_add_func("/decimal/subtracting-undoes-adding", check_subtracting_undoes_adding);
    g_test_add_func("/decimal/dividing-undoes-multiplying", check_dividing_undoes_multiplying);
    g_test_add_func("/decimal/rounding-agrees-with-dividing", check_rounding_agrees_with_dividing);
    g_test_add_func("/decimal/fifteen-digits-survive-a-double", check_fifteen_digits_survive_a_double);
    return g_test_run();
}
