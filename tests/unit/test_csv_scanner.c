/* The code that looks at many bytes at once, against code that looks at one. */
#include <glib.h>
#include <string.h>

#include "worker/artifacts/csv/scanner.h"
#include "worker/artifacts/file/input/utf8.h"

enum { BLOCKS = 8, SIZE = BLOCKS * CSV_BLOCK, ROOM = SIZE + CSV_BLOCK };

static const struct Case {
    const char *path;
    CsvDialect dialect;
} cases[] = {
    {"/csv-scanner/plain", {",", '"', false, ""}},         {"/csv-scanner/trim", {",", '"', true, ""}},
    {"/csv-scanner/tabs-and-trim", {"\t", '"', true, ""}}, {"/csv-scanner/no-quote", {",", 0, true, ""}},
    {"/csv-scanner/whitespace", {"", '"', true, ""}},      {"/csv-scanner/wide-delimiter", {"§", '"', true, ""}},
    {"/csv-scanner/comment", {",", '"', true, "#"}},       {"/csv-scanner/long-comment", {",", '"', false, "a#"}},
};

static void fill_randomly(GRand *random, GString *text, size_t size, const char *const *pieces, int count)
{
    /* Each text has its own favourite, so that there are long runs of each. */
    const char *favourite = pieces[g_rand_int_range(random, 0, count)];
    double share = g_rand_double(random);
    while (text->len < size)
        g_string_append(text, g_rand_double(random) < share ? favourite : pieces[g_rand_int_range(random, 0, count)]);
}

static bool ends_delimiter(const CsvDialect *dialect, const char *at)
{
    size_t size = strlen(dialect->delimiter);
    return size ? memcmp(at + 1 - size, dialect->delimiter, size) == 0 : *at == ' ' || *at == '\t';
}

typedef struct {
    uint32_t separators[ROOM];
    size_t count;
    uint64_t lines;
} Findings;

static void scan_plainly(const CsvDialect *dialect, const char *text, Findings *found)
{
    enum { START, BARE, QUOTED, CLOSED, COMMENT } state = START;
    bool row_start = true;
    for (const char *at = text; at < text + SIZE; at++) {
        bool line_end = *at == '\n' || *at == '\r', half = *at == '\n' && at[-1] == '\r';
        found->lines += line_end && !half;
        if (row_start && *dialect->comment && g_str_has_prefix(at, dialect->comment))
            state = COMMENT;
        row_start = line_end && state != QUOTED;
        if (state == QUOTED) {
            state = *at == dialect->quote ? CLOSED : QUOTED;
        } else if (line_end || ends_delimiter(dialect, at)) {
            if (!half)
                found->separators[found->count++] = at - text;
            state = state == COMMENT && !line_end ? COMMENT : START;
        } else if (*at == dialect->quote && (state == START || state == CLOSED)) {
            state = QUOTED;
        } else if (state != COMMENT && !(state == START && dialect->trim && (*at == ' ' || *at == '\t'))) {
            state = BARE;
        }
    }
}

/* Returns how many oddities there are. */
static size_t check_scanner(CsvScanner scanner, const char *text, const Findings *wanted, uint32_t *oddities)
{
    CsvScanner counter = scanner;
    CsvBlock last;
    g_assert_cmpuint(csv_scan_lines(&counter, text, BLOCKS, &last), ==, wanted->lines);
    uint32_t separators[ROOM];
    CsvOffsets ends = {separators, oddities};
    csv_scan_offsets(&scanner, text, BLOCKS, &ends);
    g_assert_cmpmem(separators, (ends.separators - separators) * 4, wanted->separators, wanted->count * 4);
    g_assert_cmpmem(&counter.carry, sizeof counter.carry, &scanner.carry, sizeof scanner.carry);
    return ends.oddities - oddities;
}

static void check_dialect(const void *row)
{
    static const char *const pieces[] = {"a", "a", "a", ",", ",", "\"", "\"", "\n", "\r", " ", "\t", "#", "§", "ç"};
    const CsvDialect *dialect = &((const struct Case *)row)->dialect;
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (int i = 0; i < 4000; i++) {
        g_autoptr(GString) window = g_string_new("\n\n\n\n");
        const size_t margin = window->len;
        fill_randomly(random, window, margin + ROOM, pieces, G_N_ELEMENTS(pieces));
        Findings wanted = {0};
        scan_plainly(dialect, window->str + margin, &wanted);

        CsvScanner scanner = csv_scanner(dialect);
        uint32_t best[ROOM], portable[ROOM];
        size_t best_count = check_scanner(scanner, window->str + margin, &wanted, best);
        scanner.avx2 = false;
        size_t portable_count = check_scanner(scanner, window->str + margin, &wanted, portable);
        g_assert_cmpmem(best, best_count * 4, portable, portable_count * 4);
    }
}

static void test_utf8_agrees_with_glib(void)
{
    static const char *const pieces[] = {"a", "é", "\u0800", "\ud7ff", "日", "\U00010000", "\U0010ffff"};
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    for (int i = 0; i < 20000; i++) {
        g_autoptr(GString) text = g_string_new(NULL);
        fill_randomly(random, text, g_rand_int_range(random, 1, 1600), pieces, 1 + i % (int)G_N_ELEMENTS(pieces));
        text->str[g_rand_int_range(random, 0, (int)text->len)] = (char)g_rand_int_range(random, 1, 256);
        g_string_append_c(text, '\n');
        const char *fault;
        bool valid = g_utf8_validate_len(text->str, text->len, &fault);
        size_t size = utf8_valid_size(text->str, text->len);
        g_assert_cmpint(size == text->len, ==, valid);
        g_assert_cmpuint(size - (fault - text->str), <=, 3);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_test_add_data_func(cases[i].path, &cases[i], check_dialect);
    g_test_add_func("/input-utf8/agrees-with-glib", test_utf8_agrees_with_glib);
    return g_test_run();
}
