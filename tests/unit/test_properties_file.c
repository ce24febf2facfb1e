#include <string.h>

#include "batchctl/prepare/properties_file.h"

/* Entries are written line:[name][value], and a fault as !line. */
static const struct Case {
    const char *name, *text, *entries;
} cases[] = {
    {"separators", "a=1\nb: 2\nc 3\n d\t = \t4\ne==5", "1:[a][1] 2:[b][2] 3:[c][3] 4:[d][4] 5:[e][=5] "},
    {"no-value", "a\nb=\n", "1:[a][] 2:[b][] "},
    {"comments-and-blanks", "# a=1\\\n\n  ! b\n \nc=#3", "5:[c][#3] "},
    {"trailing-space-stays", "a=1 \n", "1:[a][1 ] "},
    {"bom-and-crlf", "\xEF\xBB\xBFk=1\r\nl=2\r\n", "1:[k][1] 2:[l][2] "},
    {"lone-cr", "a=1\rb=2", "1:[a][1] 2:[b][2] "},
    {"continued", "a=1,\\\r\n   2,\\\n # 3\nb=4", "1:[a][1,2,# 3] 4:[b][4] "},
    {"continued-into-a-blank-line", "a=1\\\n\nb=2", "1:[a][1] 3:[b][2] "},
    {"continued-into-nothing", "a=1\\", "1:[a][1] "},
    {"escaped-backslash-ends-a-line", "a=C:\\\\\nb=2", "1:[a][C:\\] 2:[b][2] "},
    {"escapes", "a\\ b\\=c=\\ \\t\\n\\:\\é", "1:[a b=c][ \t\n:é] "},
    {"unicode", "a=Zo\\u00EB \\ud83d\\ude00 Zoë", "1:[a][Zoë 😀 Zoë] "},
    {"latin-1-comment", "# f\xFCr\na=1", "2:[a][1] "},
    {"latin-1-value", "a=1\nb=f\xFCr", "1:[a][1] !2"},
    {"windows-path", "a=C:\\data\\new", "!1"},
    {"short-unicode", "a=\\users", "!1"},
    {"section", "[my site]\na=1", "2:[a][1] !1"},
    {"shell-export", "export a=1", "!1"},
    {"named-export", "export = a=1\nexport yes", "1:[export][a=1] 2:[export][yes] "},
    {"half-a-pair", "a=\\ud83d!", "!1"},
    {"nul", "a=\\u0000", "!1"},
    {"no-name", "\n=1", "!2"},
};

static void note_entry(const char *name, const char *value, int line, void *entries)
{
    g_string_append_printf(entries, "%d:[%s][%s] ", line, name, value);
}

static void check_case(const void *row)
{
    const struct Case *c = row;
    g_auto(JslFaults) faults = {0};
    g_autoptr(GString) entries = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    properties_parse("", c->text, strlen(c->text), note_entry, entries, &faults);
    if (!jsl_faults_none(&faults, &error))
        g_string_append_printf(entries, "!%.*s", (int)strcspn(error->message + 1, ":"), error->message + 1);
    g_assert_cmpstr(entries->str, ==, c->entries);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat("/properties/", cases[i].name, NULL);
        g_test_add_data_func(path, &cases[i], check_case);
    }
    return g_test_run();
}
