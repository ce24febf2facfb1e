/* batchctl: launches jobs and looks after them. */
#include <errno.h>

#include "batchctl/command_line.h"
#include "batchctl/completion.h"
#include "batchctl/help.h"
#include "batchctl/keeper.h"
#include "batchctl/terminal.h"
#include "common/manual.h"
#include "common/spawn.h"

static int exit_code_of(const GError *error)
{
    static const struct {
        const char *error_class;
        int code;
    } codes[] = {
        {ERROR_REFUSED, EXIT_REFUSED},
        {ERROR_UNREACHABLE, EXIT_UNREACHABLE},
        {ERROR_COMPLETED, EXIT_ALREADY_COMPLETED},
        {ERROR_INTERRUPTED, EXIT_INTERRUPTED},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(codes); i++)
        if (error_is(error, codes[i].error_class))
            return codes[i].code;
    return EXIT_USAGE;
}

/* A reader that has seen enough, as `head` soon has, is no fault. */
static bool flush_output(GError **error)
{
    return fflush(stdout) == 0 || errno == EPIPE || fail_errno(error, "cannot write the output");
}

int main(int argc, char **argv)
{
    program_init("batchctl");
    spawn_init(argv);
    if (argc == 4 && g_str_equal(argv[1], KEEPER_ARGUMENT))
        return keeper_main((const char *const *)argv);
    if (argc > 2 && g_str_equal(argv[1], COMPLETION_ARGUMENT))
        return completion_main(argv + 2);
    if (argc == 2 && g_str_equal(argv[1], "--" MANUAL_OPTION)) {
        g_autofree char *page = help_manual();
        return fputs(page, stdout) == EOF;
    }

    g_auto(Arena) arena = {0};
    g_auto(Invocation) invocation = {.arena = &arena};
    g_autoptr(GError) error = NULL;
    const Command *command = command_line_read(argv, &invocation, &error);
    if (command && command->run(&invocation, &error) && flush_output(&error))
        return invocation.exit_code;
    terminal_note("%s", error->message);
    return invocation.exit_code ? invocation.exit_code : exit_code_of(error);
}
