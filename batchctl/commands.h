/* commands.h: the commands, and the table that describes them. */
#pragma once
#include "batchctl/invocation.h"

typedef bool CommandFunction(Invocation *invocation, GError **error);

typedef struct {
    const char *name;
    const char *arguments; /* as the help shows them; completion goes by them too */
    unsigned fewest, most;
    unsigned options; /* the sets that it takes, beside TAKES_ALWAYS */
    CommandFunction *run;
    const char *summary;
    const char *details;
    const char *examples; /* whole commands, one to a line */
    const char *heading;  /* of the group that it begins, if any */
} Command;

/* Ends with a row that has no name. */
extern const Command commands[];

const Command *command_named(const char *name);

CommandFunction command_run, command_submit, command_restart;                         /* launch.c */
CommandFunction command_stop, command_abandon, command_wait, command_status;          /* execution.c */
CommandFunction command_logs;                                                         /* logs.c */
CommandFunction command_jobs, command_instances, command_executions, command_workers; /* listings.c */
CommandFunction command_validate, command_deploy, command_graph;                      /* job_files.c */
CommandFunction command_try;                                                          /* try/command.c */
CommandFunction command_artifacts;                                                    /* artifacts.c */
CommandFunction command_drain, command_purge;                                         /* upkeep.c */
CommandFunction command_keygen, command_down;                                         /* setup.c */
CommandFunction command_web;                                                          /* web/command.c */
