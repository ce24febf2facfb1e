#include "batchctl/commands.h"

enum { MANY = G_MAXINT, TAKES_JOB = TAKES_PATH | TAKES_INPUTS };

const Command commands[] = {
    {"run", "JOB [name=value]...", 1, MANY, TAKES_JOB | TAKES_INSTANCE, command_run,
     "Launch a job, or resume it, and wait for its end",
     "JOB is a file, a name in META-INF/batch-jobs, or a deployed name. Its id and identifying parameters name one "
     "instance, which is resumed if it failed or was stopped, and refused if it is running or has completed. Ctrl-C "
     "stops the job at a checkpoint.",
     "batchctl run payroll.xml input=march.csv\n"
     "batchctl run payroll.xml --params march.properties --new",
     .heading = "Running jobs"},
    {"submit", "JOB [name=value]...", 1, MANY, TAKES_JOB | TAKES_INSTANCE, command_submit,
     "Launch a job, and print its execution id", "It launches as run does, and returns at once.",
     .examples = "batchctl submit payroll.xml input=march.csv\n"
                 "batchctl wait $(batchctl submit --next batch nightly)"},
    {"restart", "ID [name=value]...", 1, MANY, TAKES_JOB | TAKES_RESTART, command_restart,
     "Restart a failed or stopped execution, and wait",
     "It goes on from the last checkpoints, with the job's files as they are now. Parameters and settings carry over, "
     "and those given override them.",
     .examples = "batchctl restart 7\n"
                 "batchctl restart 7 --skip-step notify"},
    {"stop", "ID", 1, 1, TAKES_FORCE, command_stop, "Ask an execution to stop",
     "It returns at once. The job stops at its next checkpoint, and can be restarted.",
     .examples = "batchctl stop 7\n"
                 "batchctl stop 7 --force"},
    {"abandon", "ID", 1, 1, 0, command_abandon, "Mark an execution as never to be restarted",
     "The execution must have ended.", .examples = "batchctl abandon 7"},
    {"wait", "ID", 1, 1, 0, command_wait, "Wait for an execution to end",
     "It shows progress, and exits, as run does. Ctrl-C leaves the job running.", .examples = "batchctl wait 7"},

    {"status", "ID", 1, 1, 0, command_status, "Show an execution's steps, partitions and errors",
     "The counts of a running execution are live, and one that is queued says what it waits for.",
     "batchctl status 7\n"
     "batchctl status 7 --json | jq .steps",
     .heading = "Looking"},
    {"logs", "ID", 1, 1, TAKES_FOLLOW, command_logs, "Print an execution's log, from all workers",
     "It holds what scripts and commands print, and each skip and retry.", .examples = "batchctl logs 7 -f"},
    {"jobs", "", 0, 0, TAKES_PAGE, command_jobs, "List the jobs", "They are those that were launched or deployed.",
     .examples = "batchctl jobs"},
    {"instances", "[JOB]", 0, 1, TAKES_PAGE, command_instances, "List instances, newest first",
     "JOB is a job's id, or its file.", .examples = "batchctl instances payroll"},
    {"executions", "[JOB]", 0, 1, TAKES_PAGE | TAKES_STATUS, command_executions, "List executions, newest first",
     "JOB is a job's id, or its file.",
     .examples = "batchctl executions --limit 10\n"
                 "batchctl executions payroll --status FAILED"},
    {"workers", "", 0, 0, TAKES_PAGE, command_workers, "List the workers",
     "Each is shown with its slots, how many of them are busy, and its labels.", .examples = "batchctl workers"},

    {"validate", "FILE...", 1, MANY, TAKES_PATH | TAKES_NO_REFS, command_validate, "Report every fault in job files",
     "Each is printed as file:line: message. What hangs on a parameter is left to the launch. It needs no cluster.",
     "batchctl validate jobs/*.xml", .heading = "Writing jobs"},
    {"try", "JOB [name=value]...", 1, MANY, TAKES_JOB | TAKES_ITEM_LIMIT, command_try,
     "Print the first items that each step would write",
     "A dry run on this machine, with the job's real readers and processors. No writer, batchlet, listener or "
     "downloadProcessor runs, and nothing is recorded. What a script or command of the job's own does while it reads "
     "or processes still happens.",
     .examples = "batchctl try payroll.xml input=march.csv\n"
                 "batchctl try payroll.xml input=march.csv --limit 100 --json"},
    {"graph", "JOB", 1, 1, TAKES_PATH | TAKES_DOT, command_graph, "Draw a job's steps and transitions",
     "JOB is a file, a name in META-INF/batch-jobs, or a deployed name.",
     .examples = "batchctl graph payroll.xml\n"
                 "batchctl graph payroll.xml --dot | dot -Tsvg >payroll.svg"},
    {"artifacts", "[REF]", 0, 1, TAKES_MARKDOWN, command_artifacts,
     "List the built-in artifacts, or show one's properties", "It needs no cluster.",
     .examples = "batchctl artifacts\n"
                 "batchctl artifacts csvReader"},
    {"deploy", "FILE...", 1, MANY, TAKES_PATH, command_deploy, "Store jobs, to be launched by name",
     "Each is stored with its scripts, under its file's name less .xml. If one has a fault, none is stored.",
     .examples = "batchctl deploy payroll.xml"},

    {"web", "", 0, 0, TAKES_LISTEN, command_web, "Serve the web console, the REST API and /metrics",
     "It prints a URL with a fresh token, or takes the token from BATCH_TOKEN, and serves until it is interrupted.",
     .examples = "batchctl web\n"
                 "batchctl web --listen 127.0.0.1:9000 --host batch.example.org"},
    {"keygen", "DIR", 1, 1, TAKES_ROLE, command_keygen, "Make the keys of a new cluster, or change one",
     "The roles are coordinator, worker, operator and viewer.",
     "batchctl keygen keys\n"
     "batchctl keygen keys --replace operator",
     .heading = "Upkeep"},
    {"drain", "WORKER", 1, 1, 0, command_drain, "Have a worker finish what it has, and leave",
     "It returns at once. The worker is given no more work.", .examples = "batchctl drain w1"},
    {"purge", "", 0, 0, TAKES_AGE, command_purge, "Delete the history of old, finished instances",
     "It spares those that can be restarted, and remembers which have completed.",
     .examples = "batchctl purge --older-than 30d"},
    {"down", "", 0, 0, 0, command_down, "Stop local mode, and the jobs that it runs",
     "It returns when they are gone. The history stays.", .examples = "batchctl down"},
    {0},
};

const Command *command_named(const char *name)
{
    for (const Command *command = commands; command->name; command++)
        if (g_str_equal(command->name, name))
            return command;
    return NULL;
}
