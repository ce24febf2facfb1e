#include "batchctl/prepare/validators.h"

#include "batchctl/private_task.h"
#include "batchctl/terminal.h"
#include "common/error.h"
#include "common/limits.h"

bool validators_run(const Launch *launch, GError **error)
{
    Task task = TASK__INIT;
    task.kind = TASK__KIND__CALL;
    task.method = "validate";
    PrivateTask validation = {launch, "the job's validators", MAX_VALIDATOR_SECONDS, .interrupts = -1};
    g_autoptr(Report) report = private_task_run(&validation, task, error);
    g_autofree char *log = validation.log;
    if (log && *log)
        terminal_print(stderr, PLAIN, "%s\n", log);
    return report && (report->state == REPORT__STATE__COMPLETED ||
                      fail(error, "batch.config", "a validator refused the launch: %s",
                           report->error ? report->error->message : "it was stopped"));
}
