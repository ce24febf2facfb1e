#include <string.h>

#include "worker/artifacts/command/shell.h"

/* In a command, "§" is a substituted value; in an output, it is that value's text. */
#define SPOT "§"

static const char *const awkward_values[] = {
    "a  b'; echo ran; \"$(echo ran)\" `echo ran` * /* \\ \\\\ $HOME ${x} # é\nEOF\n@END_OF_TEXT@\n) }",
    "",
};

static const struct Case {
    const char *name, *command, *output;
    const char *value; /* in place of the awkward ones */
} cases[] = {
    {"bare", "printf '[%s]' § x§y §", "[§][x§y][§]", NULL},
    {"double-quotes", "printf '[%s]' \"it's § \\\" §\"", "[it's § \" §]", NULL},
    {"single-quotes", "printf '[%s]' '\"$x\\§' 'a'§'b'", "[\"$x\\§][a§b]", NULL},
    {"after-a-variable", "x=1; printf '[%s]' $x§ \"$x§\"", "[1§][1§]", NULL},
    {"after-a-dollar", "printf '[%s]' $§ \"$§\"", "[$§][$§]", NULL},
    {"after-a-backslash", "printf '[%s]' \\§ \"\\§\" \\\\§", "[§][\\§][\\§]", NULL},
    {"assigned", "x=§; f() { printf '[%s]' \"$x\" § \"$1\"; }; f 1", "[§][§][1]", NULL},
    {"substitution", "printf %s \"$(printf '[%s]' § \"§\" '§' \"$(printf '%s.' §)\")§\"", "[§][§][§][§.]§", NULL},
    {"subshell", "printf %s \"$( (printf '[%s]' §); printf '[%s]' §)§\"", "[§][§]§", NULL},
    {"case", "printf %s \"$(case § in §) printf '[%s]' §;; (b) :;; esac) §\"", "[§] §", NULL},
    {"case-pattern-is-text", "case abc in §) echo yes;; *) echo no;; esac", "no\n", "a*"},
    {"backticks", "x=`printf '[%s]' § \"§\" '§' '\\\\' \\`echo 1\\``; printf %s \"$x\"", "[§][§][§][\\][1]", NULL},
    {"quoted-backticks", "printf %s \"`printf '[%s]' § \\\"§\\\"`§\"", "[§][§]§", NULL},
    {"default", "printf '[%s]' ${u:-§} \"${u:-§}\" \"${u-\"§\"}\" ${u:-'§'}", "[§][§][§][§]", NULL},
    {"trimmed-as-text", "x='a*bc'; printf %s \"${x##§}\"", "bc", "a*"},
    {"arithmetic", "echo $((§ * (1 - §))) \"$((§))\" §", "-72 -8 -08\n", "-08"},
    {"comment", "# don't §\nprintf '[%s]' a#§ # \"\nprintf '[%s]' §", "[a#§][§]", NULL},
    {"document", "cat <<EOF; printf %s §\n'§' \"§\" \\$ $(printf '%s.' §)\nEOF\nprintf %s §", "'§' \"§\" $ §.\n§§",
     NULL},
    {"quoted-document", "cat <<'EOF'\n$x `y` \\§ \\\nEOF\nprintf %s §", "$x `y` \\§ \\\n§", NULL},
    {"two-documents", "cat <<-A; cat << \\B\n\t§\n\tA\n$§\nB", "§\n$§\n", NULL},
    {"document-in-substitution", "printf %s \"$(cat <<E\n)§.\nE\n)§\"", ")§.§", NULL},
    {"argument-of-a-shell", "sh -c 'printf %s \"$1\"' sh §", "§", NULL},
    {"no-values", "printf %s `echo 'a'` $((1 + 1))", "a2", NULL},
};

static const struct Refusal {
    const char *name, *command, *value, *reason;
} refusals[] = {
    {"arithmetic", "echo $((§ + 1))", "x[$(echo ran)]", "not a whole number"},
    {"default-in-arithmetic", "echo $((${u:-§}))", "x=1", "not a whole number"},
    {"variable-name", "echo ${§}", "HOME", "name of a ${...}"},
    {"substring", "echo ${x:§}", "1", "name of a ${...}"},
    {"delimiter", "cat <<§\nx\n", "x", "delimiter"},
    {"dollar-quotes", "echo $'a§'", "x", "$'...'"},
    {"quote-in-a-quoted-default", "echo \"${u:-'§'}\"", "x", "single quote"},
    {"eval", "if true; then x=1 eval \"echo §\"; fi", "x", "as code"},
    {"trap", "2>/dev/null trap 'echo §' EXIT", "x", "as code"},
    {"inner-shell", "env /bin/bash -o pipefail -ec 'echo §'", "x", "as code"},
    {"document-for-a-shell", "sh -e <<'E'\necho §\nE", "x", "as code"},
    {"empty-folder", "ls \"§\"/tmp", "", "is empty"},
    {"open-backtick", "echo `echo §", "x", "not closed"},
};

static bool make(const char *command, const char *value, ShellScript *script, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(command, SPOT, -1);
    g_autoptr(GArray) spans = g_array_new(false, false, sizeof(BatchSpan));
    for (char **part = parts; *part; part++) {
        BatchSpan pair[] = {{BATCH_SPAN_LITERAL, {*part, strlen(*part)}}, {BATCH_SPAN_DATA, {value, strlen(value)}}};
        g_array_append_vals(spans, pair, part[1] ? 2 : 1);
    }
    return shell_script_make(&g_array_index(spans, BatchSpan, 0), spans->len, script, error);
}

static void check_with(const struct Case *c, const char *value, const char *shell)
{
    g_auto(ShellScript) script = {0};
    g_autoptr(GError) error = NULL;
    make(c->command, value, &script, &error);
    g_assert_no_error(error);
    g_autofree char *text = g_strconcat(script.values, script.text, NULL), *output = NULL;
    const char *words[] = {shell, "-c", text, NULL};
    g_spawn_sync(NULL, (char **)words, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &output, NULL, NULL, &error);
    g_assert_no_error(error);
    g_autoptr(GString) expected = g_string_new(c->output);
    g_string_replace(expected, SPOT, value, 0);
    g_assert_cmpstr(output, ==, expected->str);
}

static void check_case(const void *row)
{
    const struct Case *c = row;
    for (size_t i = 0; i < (c->value ? 1 : G_N_ELEMENTS(awkward_values)); i++) {
        check_with(c, c->value ? c->value : awkward_values[i], "sh");
        check_with(c, c->value ? c->value : awkward_values[i], "bash");
    }
}

static void check_refusal(const void *row)
{
    const struct Refusal *refusal = row;
    g_auto(ShellScript) script = {0};
    g_autoptr(GError) error = NULL;
    g_assert_false(make(refusal->command, refusal->value, &script, &error));
    g_assert_nonnull(strstr(error->message, refusal->reason));
}

static void check_deep_nesting(void)
{
    g_autofree char *opened = g_strnfill(100000, '('), *command = g_strconcat(opened, SPOT, NULL);
    check_refusal(&(struct Refusal){.command = command, .value = "x", .reason = "nested"});
}

/* Whatever the text, the scan ends and no value gets into it. */
static void check_random_commands(void)
{
    static const char *const pieces[] = {SPOT, SPOT, "'", "\"", "`", "\\", "$",  "(",  ")",     "${",   "}",
                                         "<<", "E",  "-", "#",  " ", "\n", "$(", "((", "case ", "esac", ":"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 20000; round++) {
        g_autoptr(GString) command = g_string_new(NULL);
        for (int left = g_rand_int_range(random, 1, 16); left; left--)
            g_string_append(command, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        g_auto(ShellScript) script = {0};
        make(command->str, "777", &script, NULL);
        g_assert_null(strstr(script.text, "777"));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat("/shell/data/", cases[i].name, NULL);
        g_test_add_data_func(path, &cases[i], check_case);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(refusals); i++) {
        g_autofree char *path = g_strconcat("/shell/refused/", refusals[i].name, NULL);
        g_test_add_data_func(path, &refusals[i], check_refusal);
    }
    g_test_add_func("/shell/deep-nesting", check_deep_nesting);
    g_test_add_func("/shell/random-commands", check_random_commands);
    return g_test_run();
}
