#include "worker/artifacts/command/shell_words.h"

#include <string.h>

static const char *const before_a_name[] = {"!",     "{",     "if", "then",    "elif", "else",
                                            "while", "until", "do", "command", NULL};
static const char *const evaluators[] = {"eval", "trap", "alias", NULL};
static const char *const shells[] = {"sh", "ash", "bash", "dash", "ksh", "zsh", NULL};

static void add_name(ShellWords *words, const char *name)
{
    words->named = !g_strv_contains(before_a_name, name) && !strchr(name, '=');
    words->evaluates = g_strv_contains(evaluators, name);
    if (g_str_equal(name, "case"))
        words->open_cases++;
    else if (g_str_equal(name, "esac") && words->open_cases)
        words->open_cases--;
}

/* As in "-o pipefail", where the next word is no operand. */
static bool takes_argument(const char *option)
{
    return g_str_has_suffix(option, "o") || g_str_has_suffix(option, "O");
}

void shell_words_add(ShellWords *words, const char *word, size_t size)
{
    g_autofree char *written = g_strndup(word, size);
    g_autofree char *unquoted = g_shell_unquote(written, NULL);
    const char *text = unquoted ? unquoted : written;
    if (!words->named)
        add_name(words, text);

    const char *slash = strrchr(text, '/');
    bool option = words->after_shell && (*text == '-' || *text == '+');
    /* A shell may be anywhere among the words, as after sudo, env, xargs or find -exec. */
    words->after_shell = option || words->argument_next || g_strv_contains(shells, slash ? slash + 1 : text);
    words->argument_next = option && takes_argument(text);
    words->script_next = words->after_shell && (words->script_next || (option && text[1] != '-' && strchr(text, 'c')));
}

void shell_words_end_command(ShellWords *words)
{
    *words = (ShellWords){.open_cases = words->open_cases};
}

bool shell_words_run_next(const ShellWords *words)
{
    return words->evaluates || words->script_next;
}

bool shell_words_run_input(const ShellWords *words)
{
    return words->after_shell;
}
