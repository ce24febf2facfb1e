#include "worker/executor/executor.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/error.h"
#include "common/executor_process.h"
#include "common/fault_point.h"
#include "common/limits.h"
#include "worker/executor/instance.h"
#include "worker/executor/tasks.h"

static bool (*const performers[])(Session *) = {
    [TASK__KIND__CALL] = task_call,       [TASK__KIND__ANALYZE] = task_analyze, [TASK__KIND__SPLIT] = task_split,
    [TASK__KIND__RUN] = task_run,         [TASK__KIND__SEAL] = task_seal,       [TASK__KIND__PUBLISH] = task_publish,
    [TASK__KIND__DISCARD] = task_discard, [TASK__KIND__TRY] = task_try,
};

static void adopt_environment(Binary packed)
{
    g_autoptr(Environment) environment = message_unpack(&environment__descriptor, packed.data, packed.len);
    if (!environment)
        return;
    clearenv();
    for (size_t i = 0; i < environment->n_variables; i++) {
        g_autofree char *variable = g_strndup((char *)environment->variables[i].data, environment->variables[i].len);
        g_auto(GStrv) parts = g_strsplit(variable, "=", 2);
        if (parts[0] && parts[1])
            setenv(parts[0], parts[1], true);
    }
    umask(environment->umask);
}

static bool meet_execution(Session *session, ToExecutor *message)
{
    if (session->job)
        return true;
    if (message->bundle) {
        session->bundle = g_steal_pointer(&message->bundle);
        session->files = g_strdup(message->files);
        if (message->task->has_environment)
            adopt_environment(message->task->environment);
        setenv("BATCH_JOB_DIR", session->files, true);
    }
    const BundleFile *file = bundle_job_file(session->bundle);
    g_autoptr(GError) error = NULL;
    session->job = jsl_parse(file->path, (const char *)file->content.data, file->content.len, &error);
    return session->job || raise_error(error);
}

static bool enter_task(Session *session)
{
    const Task *task = session->task;
    g_autoptr(GError) error = NULL;
    if (chdir(task->directory) != 0) {
        fail_errno(&error, "cannot enter \"%s\", where the job was launched, on %s", task->directory,
                   g_get_host_name());
        return raise_error(error);
    }
    session->element = task->element ? g_hash_table_lookup(session->job->by_id, task->element) : NULL;
    if (task->element && !session->element)
        return batch_fail(NULL, "batch.config", "the job no longer has \"%s\"", task->element);
    session->share = task->kind == TASK__KIND__RUN ? task->shares[0] : NULL;
    session->attempt = (BatchAttempt){task->step_key, task->generation, session->share ? session->share->partition : 0,
                                      task->attempt, task->has_written};

    Binary context = task->has_context_values ? task->context_values : task->scopes->job_persistent;
    session->job_scope = jsl_scope_new(session->job, &(JslBindings){.inputs = task->inputs,
                                                                    .environment = environ,
                                                                    .instance_id = task->instance_id,
                                                                    .execution_id = task->execution_id,
                                                                    .job_persistent = context});
    if (session->share)
        session->scope = session_share_scope(session, session->share);
    else if (task->step && session->element)
        session->scope = jsl_scope_enter(session->job_scope, session->element->properties);
    return fields_load(&session->fields, task->scopes, ALL_FIELDS);
}

static void leave_task(Session *session)
{
    session_next_chunk(session);
    fields_clear(&session->fields);
    g_clear_pointer(&session->scope, jsl_scope_free);
    g_clear_pointer(&session->job_scope, jsl_scope_free);
    g_clear_pointer(&session->last_error, message_free);
    g_clear_pointer(&session->report, message_free);
    raised_forget();
    session->task = NULL;
    session->share = NULL;
    session->claim_lost = false;
}

bool task_report_scopes(Session *session, FieldSet which)
{
    g_autoptr(Scopes) scopes = message_copy(session->task->scopes);
    bool saved = fields_save(&session->fields, scopes, which);
    if (protobuf_c_message_get_packed_size(&scopes->base) > MAX_CHECKPOINT_SIZE)
        return batch_fail(NULL, "batch.limit", "the transient and persistent data exceed the limit of %zu MiB",
                          MAX_CHECKPOINT_SIZE / MEBIBYTE);
    session->report->scopes = g_steal_pointer(&scopes);
    return saved;
}

/* Its checkpoint and scopes have limits of their own, and stand. */
static void fail_if_oversized(Report *report)
{
    g_autoptr(GError) error = NULL;
    if (message_check_size(report,
                           report->error  ? "an error"
                           : report->plan ? "the partition plan"
                                          : "a result",
                           &error))
        return;
    g_clear_pointer(&report->plan, message_free);
    g_clear_pointer(&report->trial, message_free);
    g_clear_pointer(&report->result, g_free);
    message_replace((void **)&report->error, fault_from_error(error));
}

static void perform(Session *session, ToExecutor *message)
{
    Report *report = message_new(&report__descriptor);
    report->attempt = message->task->attempt;
    session->task = message->task;
    session->report = report;
    FAULT_POINT("task.taken");
    if (!meet_execution(session, message) || !enter_task(session) || !performers[session->task->kind](session))
        session_fail(session);
    if (session->fenced)
        kill(0, SIGKILL);

    fail_if_oversized(report);
    if (report->error && report->state != REPORT__STATE__LOST)
        report->state = REPORT__STATE__FAILED;
    else if (report->state == REPORT__STATE__RUNNING)
        report->state = REPORT__STATE__COMPLETED;
    /* The next step may read what a script has written to a file that it left open. */
    (void)fflush(NULL);
    FAULT_POINT("task.done");
    uplink_send(session->uplink, report);
    leave_task(session);
}

static void do_nothing(int number)
{
}

int executor_main(const char *const *argv)
{
    /* A handler, since the commands that a job starts would inherit SIG_IGN. */
    (void)signal(SIGPIPE, do_nothing);
    (void)signal(SIGXFSZ, do_nothing);
    /* Were it frozen, it could not notice that its supervisor is gone, and would keep its locks for ever. */
    prctl(PR_SET_PDEATHSIG, SIGCONT);
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    fcntl(EXECUTOR_CHANNEL_FD, F_SETFD, FD_CLOEXEC);

    /* Static, because Lua's state keeps pointers into it until the process ends. */
    static Session session;
    session.uplink = uplink_start(EXECUTOR_CHANNEL_FD);
    session.residents = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)instance_free);
    session.analyzed = g_hash_table_new(NULL, NULL);
    for (ToExecutor *message = NULL; (message = uplink_next_task(session.uplink)); message_free(message))
        perform(&session, message);

    g_hash_table_remove_all(session.residents);
    (void)signal(SIGTERM, SIG_IGN);
    kill(0, SIGTERM);
    return EXIT_SUCCESS;
}
