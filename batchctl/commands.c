#include "batchctl/commands.h"

enum { MANY = G_MAXINT, TAKES_LAUNCH = TAKES_PATH | TAKES_INPUTS | TAKES_INSTANCE };

const Command commands[] = {
    {"run", "JOB [name=value]...", 1, MANY, TAKES_LAUNCH, command_run,
     "Launch a job, or resume it, and wait for its end", "run payroll.xml input=march.csv"},
    {"submit", "JOB [name=value]...", 1, MANY, TAKES_LAUNCH, command_submit, "Launch a job, and print its execution id",
     "submit --next batch payroll.xml input=march.csv"},
    {"restart", "ID [name=value]...", 1, MANY, TAKES_PATH | TAKES_INPUTS | TAKES_RESTART, command_restart,
     "Restart a failed or stopped execution, and wait", "restart 7 --skip-step notify"},
    {"stop", "ID", 1, 1, TAKES_FORCE, command_stop, "Ask an execution to stop", "stop 7"},
    {"abandon", "ID", 1, 1, 0, command_abandon, "Mark an execution as never to be restarted", "abandon 7"},
    {"wait", "ID", 1, 1, 0, command_wait, "Wait for an execution to end", "wait 7"},
    {"status", "ID", 1, 1, 0, command_status, "Show an execution's steps, partitions and errors", "status 7 --json"},
    {"logs", "ID", 1, 1, TAKES_FOLLOW, command_logs, "Print an execution's log, from all workers", "logs 7 -f"},
    {"jobs", "", 0, 0, TAKES_PAGE, command_jobs, "List the jobs", "jobs"},
    {"instances", "[JOB]", 0, 1, TAKES_PAGE, command_instances, "List instances, newest first", "instances payroll"},
    {"executions", "[JOB]", 0, 1, TAKES_PAGE | TAKES_STATUS, command_executions, "List executions, newest first",
     "executions payroll --status FAILED"},
    {"workers", "", 0, 0, TAKES_PAGE, command_workers, "List the workers", "workers"},
    {"validate", "FILE...", 1, MANY, TAKES_PATH | TAKES_NO_REFS, command_validate, "Report every fault in job files",
     "validate jobs/*.xml"},
    {"deploy", "FILE...", 1, MANY, TAKES_PATH, command_deploy, "Store jobs, to be launched by name",
     "deploy payroll.xml"},
    {"graph", "JOB", 1, 1, TAKES_PATH | TAKES_DOT, command_graph, "Draw a job's steps and transitions",
     "graph payroll.xml --dot | dot -Tsvg >payroll.svg"},
    {"drain", "WORKER", 1, 1, 0, command_drain, "Have a worker finish what it has, and leave", "drain w1"},
    {"purge", "", 0, 0, TAKES_AGE, command_purge, "Delete the history of old, finished instances",
     "purge --older-than 30d"},
    {"keygen", "DIR", 1, 1, TAKES_ROLE, command_keygen, "Make the keys of a new cluster, or change one", "keygen keys"},
    {"down", "", 0, 0, 0, command_down, "Stop local mode, and the jobs that it runs", "down"},
    {0},
};
