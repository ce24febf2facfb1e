/* program.h: what the three programs do alike: start, read options, log, and find each other. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum { EXIT_USAGE = 2 };

/* Call it first. Sets the locale and the name, and ignores SIGPIPE. */
void program_init(const char *name);

/* Gives each option that the command line left unset the value of its BATCH_* variable. Options are strings (use
 * G_OPTION_ARG_FILENAME), comma-separated lists of them, or flags. Hidden ones have no variable. */
void program_read_environment(const GOptionEntry *options);

/* Prints the message on stderr, and exits. */
G_GNUC_NORETURN void program_exit(int code, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* One line of the log. A warning is something that an operator may have to mend. */
void program_log(const char *format, ...) G_GNUC_PRINTF(1, 2);
void program_warn(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Blocks SIGINT, SIGTERM and SIGCHLD, and returns a descriptor that gives them. Call it before any thread starts. */
int program_watch_signals(void);

/* The next signal from that descriptor, or 0. */
int program_next_signal(int signals);

/* The path of one of our programs, which are installed side by side. */
char *program_sibling(const char *name);

/* The environment without our own BATCH_* options and our line to systemd, for starting one of our programs. */
char **program_clean_environment(void);

/* How a child ended, as in "was killed by SIGSEGV". */
char *program_describe_end(int wait_status);

/* Never 0. */
uint64_t random_id(void);
