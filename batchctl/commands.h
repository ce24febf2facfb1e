/* commands.h: the commands, and the table that describes them. */
#pragma once
#include "batchctl/invocation.h"

/* The sets of options that a command takes, beside the global ones. */
enum {
    TAKES_PATH = 1 << 0,
    TAKES_INPUTS = 1 << 1,
    TAKES_INSTANCE = 1 << 2,
    TAKES_RESTART = 1 << 3,
    TAKES_PAGE = 1 << 4,
    TAKES_STATUS = 1 << 5,
    TAKES_FORCE = 1 << 6,
    TAKES_FOLLOW = 1 << 7,
    TAKES_NO_REFS = 1 << 8,
    TAKES_DOT = 1 << 9,
    TAKES_AGE = 1 << 10,
    TAKES_ROLE = 1 << 11,
};

typedef bool CommandFunction(Invocation *invocation, GError **error);

typedef struct {
    const char *name;
    const char *arguments; /* as the help shows them */
    unsigned fewest, most;
    unsigned options;
    CommandFunction *run;
    const char *summary;
    const char *example;
} Command;

/* Ends with a row that has no name. */
extern const Command commands[];

CommandFunction command_run, command_submit, command_restart;                         /* launch.c */
CommandFunction command_stop, command_abandon, command_wait, command_status;          /* execution.c */
CommandFunction command_logs;                                                         /* logs.c */
CommandFunction command_jobs, command_instances, command_executions, command_workers; /* listings.c */
CommandFunction command_validate, command_deploy, command_graph;                      /* job_files.c */
CommandFunction command_drain, command_purge;                                         /* upkeep.c */
CommandFunction command_keygen, command_down;                                         /* setup.c */
