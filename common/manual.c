#include "common/manual.h"

#include <stdbool.h>
#include <string.h>

#include "common/limits.h"
#include "common/option.h"

/* Quotes and hyphens are spelled out, so that a command still works when it is copied from the page. */
static void add_line(GString *page, const char *before, const char *text, const char *after)
{
    static const char *const escapes[][2] = {{"\\", "\\e"},  {"-", "\\-"},   {"'", "\\(aq"},   {"\"", "\\(dq"},
                                             {"~", "\\(ti"}, {"`", "\\(ga"}, {"\n.", "\n\\&."}};
    g_autoptr(GString) escaped = g_string_new(text);
    for (size_t i = 0; i < G_N_ELEMENTS(escapes); i++)
        g_string_replace(escaped, escapes[i][0], escapes[i][1], 0);
    g_string_append_printf(page, "%s%s%s%s\n", before, *text == '.' ? "\\&" : "", escaped->str, after);
}

GString *manual_new(const char *summary, const char *arguments)
{
    const char *program = g_get_prgname();
    g_autofree char *title = g_ascii_strup(program, -1);
    g_autofree char *name =
        g_strdup_printf("%s - %c%.*s", program, g_ascii_tolower(*summary), (int)strlen(summary) - 2, summary + 1);
    GString *page = g_string_new(NULL);
    add_line(page, ".TH ", title, " 1 \"\" \"Batchyard " BATCHYARD_VERSION "\" \"Batchyard Manual\"\n.nh\n.ad l");
    manual_section(page, "NAME");
    add_line(page, "", name, "");
    manual_section(page, "SYNOPSIS");
    add_line(page, ".B ", program, "");
    add_line(page, "", arguments, "");
    return page;
}

void manual_section(GString *page, const char *title)
{
    add_line(page, ".SH ", title, "");
}

void manual_subsection(GString *page, const char *title)
{
    add_line(page, ".SS ", title, "");
}

/* A heading begins one by itself. */
static void begin_paragraph(GString *page)
{
    if (!g_str_has_prefix(g_strrstr_len(page->str, (gssize)page->len - 1, "\n"), "\n.S"))
        g_string_append(page, ".PP\n");
}

void manual_paragraph(GString *page, const char *text)
{
    begin_paragraph(page);
    add_line(page, "", text, "");
}

void manual_term(GString *page, const char *term, const char *meaning)
{
    add_line(page, ".TP\n\\fB", term, "\\fR");
    add_line(page, "", meaning, "");
}

void manual_example(GString *page, const char *lines)
{
    begin_paragraph(page);
    add_line(page, ".RS 4\n.EX\n", lines, "\n.EE\n.RE");
}

char *manual_finish(GString *page)
{
    static const char *const programs[] = {"batchctl", "batch-coordinator", "batch-worker"};
    manual_section(page, "SEE ALSO");
    for (size_t i = 0, listed = 0; i < G_N_ELEMENTS(programs); i++)
        if (!g_str_equal(programs[i], g_get_prgname()))
            add_line(page, ".BR ", programs[i], listed++ ? " (1)" : " (1),");
    return g_string_free(page, false);
}

char *manual_of_daemon(const char *summary, const char *example, const GOptionEntry *options)
{
    GString *page = manual_new(summary, "[OPTION]...");
    manual_section(page, "DESCRIPTION");
    manual_paragraph(page, summary);
    manual_paragraph(page, "It stays in the foreground, logs to stderr, and waits for a peer that is not up yet.");
    manual_section(page, "OPTIONS");
    for (const GOptionEntry *option = options; option->long_name; option++) {
        g_autofree char *synopsis = option_synopsis(option);
        if (!(option->flags & G_OPTION_FLAG_HIDDEN))
            manual_term(page, synopsis, option->description);
    }
    manual_section(page, "ENVIRONMENT");
    manual_paragraph(page, "An option that is not given is read from a variable of its name: --key from BATCH_KEY.");
    manual_section(page, "EXIT STATUS");
    manual_paragraph(page, "0 after an orderly end, 2 for bad options, and 1 for any other failure.");
    manual_section(page, "EXAMPLES");
    manual_example(page, example);
    return manual_finish(page);
}
