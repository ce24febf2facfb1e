/* What csvReader makes of a file. */
#include "common/limits.h"
#include "tests/unit/csv_fixture.h"

#define STOCK "columns=sku, qty:int"
#define BYTES(text) text, sizeof(text) - 1

static const struct Case {
    const char *name, *properties, *file;
    size_t size;
    const char *wanted; /* a glob pattern */
} cases[] = {
    {"empty-file", STOCK, BYTES(""), ""},
    {"only-a-mark-and-blank-lines", "", BYTES("\xef\xbb\xbf\n \n"), ""},
    {"only-a-header", STOCK, BYTES("sku,qty"), ""},
    {"line-ends", STOCK, BYTES("sku,qty\ra,1\r\nb,2\nc,3"), "2:a|1\n3:b|2\n4:c|3\n"},
    {"blank-rows", STOCK, BYTES("\nsku,qty\n\n , \n,,,\n\t\na,1\n\x1a"), "7:a|1\n"},
    {"quoted-empty-row", STOCK, BYTES("sku,qty\n\"\",\n"), "2:|<null>\n"},
    {"bare-delimiters-with-no-header", STOCK "&header=false", BYTES(",\n\na,1\n"), "1:|<null>\n3:a|1\n"},
    {"quotes", "", BYTES("a,b\n\"x,\"\"y\"\"\",\"1\r\n2\"\n3\" bolt,\"\"\n"), "2:x,\"y\"|1\r\n2\n4:3\" bolt|\n"},
    {"other-quote", "quote='", BYTES("a,b\n'x,y',\"z\n"), "2:x,y|\"z\n"},
    {"no-quote", "quote=none", BYTES("a,b\n\"x,y\"\n"), "2:\"x|y\"\n"},
    {"trim-with-columns", STOCK, BYTES("sku,qty\n a b\t, 1 \n \" c,\" , \"2\"\n"), "2:a b|1\n3: c,|2\n"},
    {"no-trim-without", "", BYTES("a,b\n x , y\n"), "2: x | y\n"},
    {"null", STOCK "&null=NA", BYTES("sku,qty\nNA,NA\n\"NA\",\"NA\"\n"), "2:<null>|<null>\n3:NA|<null>\n"},
    {"comment", "comment=//", BYTES("//\"\na,b\n//x,\"\n/,\"\n//\"\n//"), "4:/|\n//\n"},
    {"skip-lines", "skip-lines=2", BYTES("\"title\n\xff\na,b\n1,2\n"), "4:1|2\n"},
    {"skip-last-lines", "skip-last-lines=2", BYTES("a\r\n1\r\n\r\n\"\xff\r\n,\r\n \r\n"), "2:1\n"},
    {"skip-last-lines-by-cr", "skip-last-lines=1", BYTES("a\r1\r2"), "2:1\n"},
    {"skip-last-lines-of-utf16", "skip-last-lines=1",
     BYTES("\xff\xfe"
           "a\0\n\0"
           "1\0\n\0"
           "x\0\n\x01x\0\n\0"),
     "2:1\n"},
    {"skip-last-lines-of-ebcdic", "skip-last-lines=1&encoding=IBM037", BYTES("\x81\x15\xf1\x25\xf2\x15\xf3\x15\x40"),
     "2:1\n3:2\n"},
    {"skip-all-lines", STOCK "&skip-last-lines=2", BYTES("sku,qty\n"), ""},
    {"total", STOCK, BYTES("sku,qty\nTotal\n\n"), "2:*found 1\nhint: *\"skip-last-lines\". [Total]\n"},
    {"total-for-a-number", "columns=n:int", BYTES("n\n\"TOTAL:\""), "2:*number\nhint: If the file ends*"},
    {"currency", "columns=n:decimal", BYTES("n\n\"$5,000.00\"\n5 €"), "2:*currency*\n3:*currency*"},
    {"accountants-minus", "columns=n:decimal", BYTES("n\n(12.00)\n12-"), "2:*minus sign*\n3:*minus sign*"},
    {"rounded-by-a-spreadsheet", "columns=n:int",
     BYTES("n\n1.23457E+11\n1E+12\n1.23457e+12\n1E3\n1.5e12\n1.23456789012E+11"),
     "2:*lost its last digits*\n3:*lost*\n4:*lost*\n5:1000\n6:1500000000000\n7:123456789012\n"},
    {"skip-more-lines-than-there-are", "skip-lines=9", BYTES("a\n1\n"), ""},
    {"whitespace", STOCK "&delimiter=whitespace", BYTES(" sku \t qty\n\"a b\"   1 \n  \n"), "2:a b|1\n"},
    {"wide-delimiter", "delimiter=§", BYTES("a§b\nç§\"§\"\n"), "2:ç|§\n"},
    {"semicolons", STOCK, BYTES("SKU ; Qty\na,b;1\n"), "2:a,b|1\n"},
    {"tabs-order-and-extras", STOCK, BYTES("q_t_y\tnote\t\"sku\"\n1\tx\ta\n"), "2:a|1\n"},
    {"semicolons-with-no-columns", "", BYTES("a;b\n1,5;2\n"), "2:1,5|2\n"},
    {"semicolons-with-no-header", STOCK "&header=false", BYTES("a;1\nb;2\n"), "1:a|1\n2:b|2\n"},
    {"semicolons-or-commas", STOCK "&header=false", BYTES("a;1,5\nb;2,5\n"),
     "batch.data.parse in.csv:1: *\"delimiter\"*"},
    {"commas-by-default", STOCK "&header=false", BYTES("a;b,1\n"), "1:a;b|1\n"},
    {"header-not-utf8-under-a-title", STOCK, BYTES("title\nsku,qty,\xe9\n"),
     "batch.data.parse in.csv:2: *\"encoding\"*"},
    {"given-delimiter-stands", "delimiter=,", BYTES("a;b\n1;2\n"), "2:1;2\n"},
    {"sep-line", STOCK, BYTES("sep=^\r\nsku^qty\na^1\n"), "3:a|1\n"},
    {"titles", STOCK, BYTES("Stock,\n\"as of\" May\n\nsku,qty\na,1\n"), "5:a|1\n"},
    {"exact-name-wins", "columns=id", BYTES("ID,id\n1,2\n"), "2:2\n"},
    {"trailing-delimiter", STOCK, BYTES("sku,qty,\na,1,\nb,,\n"), "2:a|1\n3:b|<null>\n"},
    {"trailing-delimiter-on-rows", STOCK, BYTES("sku,qty\na,1,\nb,2,\nc,\n"), "2:a|1\n3:b|2\n4:* found 1 [c,]\n"},
    {"one-row-too-long", STOCK, BYTES("sku,qty\na,1\nb,2,\n"), "2:a|1\n3:batch.data.parse *found 3*"},
    {"value-under-no-name", STOCK, BYTES("sku,qty,\na,1,2\n"), "2:batch.data.parse expected 2 fields, found 3*"},
    {"row-too-short", STOCK, BYTES("sku,qty\na\r\nb,2"), "2:batch.data.parse expected 2 fields, found 1 [a]\n3:b|2\n"},
    {"bad-value", STOCK, BYTES("sku,qty\na,1x\n"), "2:batch.data.value column \"qty\": \"1x\" is not * [a,1x]\n"},
    {"doubtful-number", "columns=a,n:decimal", BYTES("a;n\nx;1.234\n"), "2:batch.data.value *decimal-separator*"},
    {"settled-number", "columns=a,n:decimal&decimal-separator=,", BYTES("a;n\nx;1.234\ny;1,5\n"),
     "2:x|1234\n3:y|1.5\n"},
    {"doubtful-date", "columns=d:date", BYTES("d\n03/04/2027\n"), "2:batch.data.value *\"columns\"*"},
    {"settled-date", "columns=d:date(%d/%m/%Y)", BYTES("d\n03/04/2027\n"), "2:2027-04-03\n"},
    {"unclosed-quote-in-last-line", "", BYTES("a,b\n1,\"x\n\n"), "2:batch.data.parse field 2 * [1,\"x]\n"},
    {"unclosed-quote-swallows", "", BYTES("a,b\n1,\"x\n2,y\n"), "2:FAILED batch.data.parse *up to 3* [1,\"x]\n"},
    {"next-quote-closes-it", "", BYTES("a,b\n1,\"x\n2,\"y\"\n3,z\n"), "2:FAILED batch.data.parse *"},
    {"text-after-quote", "", BYTES("a,b\n\"x\"y\",1\n2,z\n"), "2:batch.data.parse field 1 has text*\n3:2|z\n"},
    {"missing-column", STOCK, BYTES("title\nsku,count\n"), "batch.data.parse in.csv:2: *no column \"qty\"*"},
    {"column-twice", STOCK, BYTES("sku,QTY,Qty\n"), "batch.data.parse in.csv:1: *\"qty\" twice*"},
    {"name-twice", "", BYTES("a,a\n"), "batch.data.parse in.csv:1: *\"a\" twice*"},
    {"not-utf8", "", BYTES("a\nZo\xeb\nZoë\n\xc3"), "2:batch.data.parse *\"encoding\"*\n3:Zoë\n4:batch.data.parse *"},
    {"header-not-utf8", STOCK, BYTES("sku,qty,\xe9\n"), "batch.data.parse in.csv:1: *\"encoding\"*"},
    {"cp1252", "encoding=cp1252", BYTES("a\n\x80\n\x81\nz"), "2:€\n3:batch.data.parse *not cp1252*\n4:z\n"},
    {"mark-overrules", "encoding=cp1252", BYTES("\xef\xbb\xbfn\né\n"), "2:é\n"},
    {"utf16-mark", "", BYTES("\xff\xfen\0\n\0\xe9\0\n\0z"), "2:é\n3:batch.data.parse *not UTF-16LE*"},
    {"utf16-with-no-mark", "", BYTES("n\0\n\0z\0"), "batch.data.parse in.csv:1: *\"encoding\"*"},
    {"ebcdic", "encoding=IBM037", BYTES("\x81\x6b\x82\x25\xf1\x6b\xf2"), "2:1|2\n"},
    {"gzip", "", BYTES("\x1f\x8b\x08\0"), "batch.io *in.csv*gzip*"},
    {"unknown-encoding", "encoding=klingon", BYTES(""), "batch.config *klingon*"},
    {"long-delimiter", "delimiter=::", BYTES(""), "batch.config *\"delimiter\"*"},
};

static void assert_matches(const char *found, const char *pattern)
{
    g_autofree char *valid = g_utf8_make_valid(found, -1);
    if (!g_pattern_match_simple(pattern, valid))
        g_assert_cmpstr(found, ==, pattern);
}

static void check_case(const void *row)
{
    const struct Case *c = row;
    write_input(c->file, (gssize)c->size);
    g_autofree char *found = read_whole(c->properties);
    assert_matches(found, c->wanted);
}

static void append_field(GRand *random, GString *file, GString *wanted, int *line)
{
    static const char *const pieces[] = {"a", "bcdefgh", "é", "日本", " ", ",", "\"", "\n", "\r\n"};
    g_autoptr(GString) text = g_string_new(NULL);
    for (int left = g_rand_int_range(random, 0, g_rand_int_range(random, 0, 20000) ? 5 : 90000); left > 0; left--) {
        const char *piece = pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))];
        *line += g_str_has_suffix(piece, "\n");
        g_string_append(text, piece);
    }
    g_string_append(wanted, text->str);
    bool may_be_bare =
        text->len && !strpbrk(text->str, ",\r\n") && !strchr(" \"", *text->str) && text->str[text->len - 1] != ' ';
    bool quoted = !may_be_bare || g_rand_boolean(random);
    g_string_append(file, &" \""[g_rand_int_range(random, 0, 8) ? 1 : 0]);
    g_string_truncate(file, file->len - !quoted);
    for (const char *at = text->str; *at; at++)
        g_string_append_len(file, quoted && *at == '"' ? "\"\"" : at, quoted && *at == '"' ? 2 : 1);
    g_string_append(file, quoted ? "\"" : "");
    g_string_append(file, g_rand_int_range(random, 0, 8) ? "" : "\t");
}

static void test_random_rows_read_back(const void *encoding)
{
    static const char *const line_ends[] = {"\n", "\r\n", "\r"};
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    g_autoptr(GString) file = g_string_new("a,b,c\n"), wanted = g_string_new(NULL);
    for (int line = 2; file->len < 3 * MEBIBYTE; line++) {
        g_string_append_printf(wanted, "%d:", line);
        for (int i = 0; i < 3; i++) {
            append_field(random, file, wanted, &line);
            g_string_append(file, i < 2 ? "," : line_ends[g_rand_int_range(random, 0, 3)]);
            g_string_append(wanted, i < 2 ? "|" : "\n");
        }
    }
    size_t size;
    g_autofree char *stored = g_convert(file->str, (gssize)file->len, encoding, "UTF-8", NULL, &size, NULL);
    write_input(stored, (gssize)size);
    g_autofree char *properties = g_strconcat("trim=true&encoding=", encoding, NULL);
    g_autofree char *found = read_whole(properties);
    g_assert_true(g_str_equal(found, wanted->str));
}

static void write_numbers(int count)
{
    g_autoptr(GString) file = g_string_new("n\n");
    for (int i = 0; i < count; i++)
        g_string_append_printf(file, i % 2 ? "\"%d\"\"\"\n" : "%d\"\n", i);
    write_input(file->str, -1);
}

static void test_items_last_until_the_position(void)
{
    enum { CHUNK = 30000 };
    write_numbers(3 * CHUNK);
    g_autoptr(Table) table = table_new("", NULL);
    g_assert_true(table_open(table, &null_value, &null_value, NULL));
    g_autofree BatchValue *values = g_new(BatchValue, CHUNK);
    for (int first = 0; first < 3 * CHUNK; first += CHUNK) {
        for (int i = 0; i < CHUNK; i++) {
            BatchItem item;
            g_assert_cmpint(table_read(table, &item, NULL), ==, BATCH_READ_ITEM);
            values[i] = item.value.as.many.values[0];
        }
        table_position(table, &table->texts);
        for (int i = 0; i < CHUNK; i++) {
            g_autofree char *wanted = g_strdup_printf("%d\"", first + i);
            g_assert_cmpmem(values[i].as.text, values[i].length, wanted, strlen(wanted));
        }
    }
}

static void test_rollbacks_go_back_to_any_position(void)
{
    write_numbers(200000);
    g_autoptr(Table) table = table_new("", NULL);
    g_autoptr(GString) found = g_string_new(NULL);
    g_autofree char *wanted = read_whole("");
    BatchValue committed = null_value;
    for (bool ended = false; !ended;) {
        g_assert_true(table_open(table, &null_value, &committed, NULL));
        for (int i = 0; i < 9000; i++)
            ended = append_row(table, found) == BATCH_READ_END;
        committed = table_position(table, &table->texts);
        g_autoptr(GString) lost = g_string_new(NULL);
        for (int i = 0; i < 5000; i++)
            append_row(table, lost);
        table_position(table, &table->texts);
    }
    g_assert_true(g_str_equal(found->str, wanted));
}

static void test_resuming_after_a_change(void)
{
    static const char *const changes[][3] = {
        {"a,b\n1,2\n3,x\n", "a,b\n1,2\n3,4\n5,6\n", "3:3|4\n4:5|6\n"},
        {"a,b\n1,2\n3,4\n", "title\na,b\n1,2\n3,4\n", "4:3|4\n"},
        {"a,b\n1,2", "a,b\n1,2\r\n", ""},
        {"a,b\n1,2", "a,b\n1,23", "\"in.csv\" has changed*"},
        {"a,b\n1,2\n3,4\n", "a,b\n1,7\n3,4\n", "\"in.csv\" has changed*lines 2 to 2*"},
        {"a,b\n1,2\n3,4\n", "a,b\n", "\"in.csv\" has changed*"},
        {"a,b\n1,2\n3,4\n", "b,a\n1,2\n3,4\n", "the header of \"in.csv\"*"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++) {
        write_input(changes[i][0], -1);
        g_autoptr(Table) table = table_new("columns=a,b", NULL);
        g_autoptr(GString) found = g_string_new(NULL);
        g_assert_true(table_open(table, &null_value, &null_value, NULL));
        append_row(table, found);
        BatchValue saved = table_position(table, &table->texts);

        write_input(changes[i][1], -1);
        g_autoptr(GError) error = NULL;
        if (table_open(table, &null_value, &saved, &error))
            append_rows(table, g_string_truncate(found, 0));
        assert_matches(error ? error->message : found->str, changes[i][2]);
    }
}

static void test_a_file_that_changes_meanwhile_fails(void)
{
    write_numbers(50000);
    g_autoptr(Table) table = table_new("", NULL);
    g_autoptr(GString) found = g_string_new(NULL);
    g_assert_true(table_open(table, &null_value, &null_value, NULL));
    append_row(table, found);
    g_assert_no_errno(truncate("in.csv", 100000));
    append_rows(table, found);
    g_assert_nonnull(strstr(found->str, "FAILED batch.io \"in.csv\" changed while it was being read"));
}

static void test_the_longest_row(void)
{
    g_autofree char *file = g_strnfill(MAX_RECORD_SIZE + 3, 'x');
    file[1] = '\n';
    for (size_t over = 0; over < 2; over++) {
        write_input(file, (gssize)(MAX_RECORD_SIZE + 2 + over));
        g_autoptr(Table) table = table_new("delimiter=,", NULL);
        g_assert_true(table_open(table, &null_value, &null_value, NULL));
        g_assert_cmpint(table_read(table, &(BatchItem){0}, NULL), ==, over ? BATCH_READ_FAILED : BATCH_READ_ITEM);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat("/csv-table/", cases[i].name, NULL);
        g_test_add_data_func(path, &cases[i], check_case);
    }
    g_test_add_data_func("/csv-table/random-rows/utf8", "UTF-8", test_random_rows_read_back);
    g_test_add_data_func("/csv-table/random-rows/utf16", "UTF-16", test_random_rows_read_back);
    g_test_add_data_func("/csv-table/random-rows/gb18030", "GB18030", test_random_rows_read_back);
    g_test_add_func("/csv-table/items-last-until-the-position", test_items_last_until_the_position);
    g_test_add_func("/csv-table/rollbacks-go-back-to-any-position", test_rollbacks_go_back_to_any_position);
    g_test_add_func("/csv-table/resuming-after-a-change", test_resuming_after_a_change);
    g_test_add_func("/csv-table/a-file-that-changes-meanwhile-fails", test_a_file_that_changes_meanwhile_fails);
    g_test_add_func("/csv-table/the-longest-row", test_the_longest_row);
    return run_in_scratch_folder();
}
