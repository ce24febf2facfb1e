#include <sys/mman.h>
#include <unistd.h>

#include "common/decimal.h"
#include "common/error.h"
#include "common/value.h"
#include "worker/artifacts/csv/line.h"

static const struct Case {
    const char *path, *delimiter, *dialect;
    const char *fields[4]; /* ends with NULL */
    const char *line;      /* NULL: refused */
} cases[] = {
    {"/csv-line/plain", ",", "plain", {"a", "", " b "}, "a,, b \n"},
    {"/csv-line/delimiter-is-quoted", ";", "plain", {"a,b", "a;b"}, "a,b;\"a;b\"\n"},
    {"/csv-line/quotes-are-doubled", ",", "plain", {"Jo \"JJ\""}, "\"Jo \"\"JJ\"\"\"\n"},
    {"/csv-line/line-ends-are-quoted", "tab", "plain", {"a\nb", "a\rb"}, "\"a\nb\"\t\"a\rb\"\n"},
    {"/csv-line/wide-delimiter", "§", "plain", {"a§b", "¢"}, "\"a§b\"§¢\n"},
    {"/csv-line/empty-fields-are-not-a-blank-line", ",", "plain", {"", " "}, "\"\",\" \"\n"},
    {"/csv-line/no-fields-are-not-a-blank-line", ",", "plain", {NULL}, "\"\"\n"},
    {"/csv-line/not-utf8", ",", "plain", {"ok", "Zo\xEB"}, NULL},
    {"/csv-line/formulas-are-unchanged", ",", "plain", {"=1+1"}, "=1+1\n"},
    {"/csv-line/excel/formulas-stay-text", ",", "excel", {"=1+1", "@x", " +y"}, "'=1+1,'@x,' +y\r\n"},
    {"/csv-line/excel/quoted-formula", ",", "excel", {"=f(1,2)"}, "\"'=f(1,2)\"\r\n"},
    {"/csv-line/excel/negative-number", ",", "excel", {"-1.50", "-1+2"}, "-1.50,'-1+2\r\n"},
};

static char *line_of(const char *delimiter, const char *dialect, const BatchValue *values, size_t count)
{
    CsvStyle style;
    g_assert_true(csv_style_init(&style, delimiter, dialect, NULL));
    GString *text = g_string_new(NULL);
    bool sound = csv_append_line(&style, values, count, text) == count;
    return g_string_free(text, !sound);
}

static void check(const void *row)
{
    const struct Case *c = row;
    BatchValue values[G_N_ELEMENTS(c->fields)];
    size_t count = 0;
    for (; c->fields[count]; count++)
        values[count] = value_of_string(c->fields[count]);
    g_autofree char *line = line_of(c->delimiter, c->dialect, values, count);
    g_assert_cmpstr(line, ==, c->line);
}

static void other_types(void)
{
    BatchValue members[] = {batch_int(1), batch_int(2)};
    BatchValue values[] = {batch_int(7),        decimal_make(150, 2),
                           decimal_make(-5, 1), {0},
                           batch_bool(true),    {.type = BATCH_LIST, .length = 2, .as.many.values = members}};
    g_autofree char *line = line_of(",", "excel", values, G_N_ELEMENTS(values));
    g_assert_cmpstr(line, ==, "7,1.50,-0.5,,true,\"[1,2]\"\r\n");
}

/* Text of every length, with a comma at every place in it or just after it, up against a page that can't be read. */
static void looks_only_at_the_field(void)
{
    size_t page = (size_t)getpagesize();
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    g_assert_cmpint(mprotect(pages + page, page, PROT_NONE), ==, 0);
    for (int size = 1; size < 70; size++) {
        for (int comma = 0; comma <= size; comma++) {
            char *field = pages + page - size - (comma == size ? 40 : 0);
            memset(pages, 'x', page);
            field[comma] = ',';
            g_autofree char *line = line_of(",", "plain", (BatchValue[]){batch_text(field, (size_t)size)}, 1);
            const char *quote = comma < size ? "\"" : "";
            g_autofree char *wanted = g_strdup_printf("%s%.*s%s\n", quote, size, field, quote);
            g_assert_cmpstr(line, ==, wanted);
        }
    }
    munmap(pages, 2 * page);
}

static void agrees_with_glib_on_utf8(void)
{
    static const char bytes[] = "a\x80\x9F\xA0\xBF\xC0\xC2\xDF\xE0\xE1\xEC\xED\xEF\xF0\xF4\xFF";
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 100000; i++) {
        char field[40];
        int size = g_rand_int_range(random, 1, sizeof field);
        memset(field, 'a', sizeof field);
        for (int at = g_rand_int_range(random, 0, size), end = MIN(size, at + 1 + i % 4); at < end; at++)
            field[at] = bytes[g_rand_int_range(random, 0, sizeof bytes - 1)];
        g_autofree char *line = line_of(",", "plain", (BatchValue[]){batch_text(field, (size_t)size)}, 1);
        g_assert_cmpint(line != NULL, ==, g_utf8_validate(field, size, NULL));
    }
}

static void a_refused_line_stays_within_its_text(void)
{
    CsvStyle style;
    g_assert_true(csv_style_init(&style, ",", "plain", NULL));
    g_autofree char *moves_the_text = g_strnfill(1 << 20, 'x');
    g_autoptr(GString) text = g_string_new("before\n");
    BatchValue values[] = {value_of_string(moves_the_text), value_of_string("Zo\xEB")};
    g_assert_cmpuint(csv_append_line(&style, values, 2, text), ==, 1);
    g_assert_cmpuint(text->len, >=, strlen("before\n"));
    g_assert_cmpuint(text->len, <, text->allocated_len);
}

static void bad_styles_are_refused(void)
{
    static const char *const styles[][2] = {
        {"||", "plain"}, {"\"", "plain"}, {".", "plain"}, {"\n", "plain"}, {",", "exel"}};
    for (size_t i = 0; i < G_N_ELEMENTS(styles); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_false(csv_style_init(&(CsvStyle){0}, styles[i][0], styles[i][1], &error));
        g_assert_cmpstr(error_class(error), ==, "batch.config");
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_test_add_data_func(cases[i].path, &cases[i], check);
    g_test_add_func("/csv-line/other-types", other_types);
    g_test_add_func("/csv-line/looks-only-at-the-field", looks_only_at_the_field);
    g_test_add_func("/csv-line/agrees-with-glib-on-utf8", agrees_with_glib_on_utf8);
    g_test_add_func("/csv-line/a-refused-line-stays-within-its-text", a_refused_line_stays_within_its_text);
    g_test_add_func("/csv-line/bad-styles-are-refused", bad_styles_are_refused);
    return g_test_run();
}
