/* Scalars read back as they were written, and decimal arithmetic agrees with itself.
 *
 * The input is a byte each for the notation and the places, then two lines of text and a line with a date format. */
#include <math.h>

#include "common/decimal.h"
#include "common/value_parse.h"
#include "tests/fuzz/fuzz.h"

static void check_reads_back(const BatchValue *value)
{
    char text[SCALAR_TEXT_ROOM], again[SCALAR_TEXT_ROOM];
    BatchBytes written = {text, (size_t)(scalar_format(value, text) - text)};
    BatchValue read;
    g_autoptr(GError) error = NULL;
    scalar_parse(value->type, written, &read, &error);
    g_assert_no_error(error);
    g_assert_cmpmem(again, scalar_format(&read, again) - again, written.data, written.size);
    if (value->type == BATCH_FLOAT)
        g_assert_true(read.as.real == value->as.real || isnan(value->as.real));
    else
        g_assert_true(read.as.integer == value->as.integer && read.scale == value->scale);
}

/* In a block of its own, so that reading past either end shows. */
static bool parse(const Notation *notation, BatchType type, BatchBytes text, BatchValue *value)
{
    g_autofree char *copy = g_memdup2(text.data, text.size);
    g_autoptr(GError) error = NULL;
    return scalar_parse_as(notation, type, (BatchBytes){copy ? copy : "", text.size}, value, &error);
}

static void check_scalars(const Notation *notation, BatchBytes text)
{
    for (BatchType type = BATCH_BOOL; type <= BATCH_TIMESTAMP; type++) {
        BatchValue value, decimal;
        if (!parse(notation, type, text, &value) || value.type == BATCH_NULL)
            continue;
        check_reads_back(&value);
        if (type == BATCH_FLOAT && decimal_from_double(value.as.real, &decimal))
            check_reads_back(&decimal);
    }
}

static int sign(int number)
{
    return (number > 0) - (number < 0);
}

static void check_sum(const BatchValue *left, const BatchValue *right)
{
    const BatchValue zero = batch_int(0);
    BatchValue result, back;
    g_assert_cmpint(sign(decimal_compare(left, right)), ==, -sign(decimal_compare(right, left)));
    if (!decimal_subtract(left, right, &result))
        return;
    check_reads_back(&result);
    g_assert_cmpint(sign(decimal_compare(&result, &zero)), ==, sign(decimal_compare(left, right)));
    if (decimal_add(&result, right, &back))
        g_assert_cmpint(decimal_compare(&back, left), ==, 0);
}

static void check_product(const BatchValue *left, const BatchValue *right, int places, Rounding rounding)
{
    BatchValue result, back;
    if (decimal_digits(right) == 0)
        return;
    if (decimal_divide(left, right, places, rounding, &result))
        check_reads_back(&result);
    if (!decimal_multiply(left, right, &result))
        return;
    check_reads_back(&result);
    g_assert_true(decimal_divide(&result, right, left->scale, rounding, &back));
    g_assert_cmpint(decimal_compare(&back, left), ==, 0);
}

static void check_rounding(const BatchValue *value, int places, Rounding rounding)
{
    const BatchValue one = batch_int(1);
    BatchValue rounded, divided;
    bool fits = decimal_round(value, places, rounding, &rounded);
    g_assert_cmpint(decimal_divide(value, &one, places, rounding, &divided), ==, fits);
    g_assert_true(!fits || (rounded.scale == places && decimal_compare(&rounded, &divided) == 0));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const Notation notations[] = {
        {0}, {.point_may_group = true}, {.decimal_separator = '.'}, {.decimal_separator = ','}};
    BatchBytes rest = {(const char *)data, size};
    Notation notation = TAKE_ONE_OF(&rest, notations);
    int places = take_byte(&rest) % (DECIMAL_MAX_DIGITS + 1);
    BatchBytes first = take_line(&rest), second = take_line(&rest);
    g_autofree char *format = take_string(&rest);
    notation.date_format = *format ? format : NULL;
    check_scalars(&notation, first);

    BatchValue left, right;
    if (!parse(&notation, BATCH_DECIMAL, first, &left) ||
        !(parse(&notation, BATCH_INT, second, &right) || parse(&notation, BATCH_DECIMAL, second, &right)))
        return 0;
    check_sum(&left, &right);
    for (Rounding rounding = ROUND_HALF_EVEN; rounding <= ROUND_DOWN; rounding++) {
        check_product(&left, &right, places, rounding);
        check_rounding(&left, places, rounding);
    }
    return 0;
}
