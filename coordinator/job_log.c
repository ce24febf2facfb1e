#include "coordinator/job_log.h"

#include "common/mask.h"
#include "coordinator/capacity.h"

enum { BLOCK_SIZE = 32 * 1024 };

static bool is_full(const LogRecord *log)
{
    return log->end >= MAX_LOG_LINES || log->size >= MAX_LOG_SIZE;
}

/* Adds the text's lines to the log's counts. The one that fills the log says so instead, and ends the text. */
static void count_lines(LogRecord *log, char **text, char separator)
{
    for (const char *line = *text; line;) {
        const char *end = strchrnul(line, separator);
        log->end++;
        log->size += (size_t)(end - line);
        if (is_full(log)) {
            g_autofree char *whole = *text;
            *text = g_strdup_printf("%.*sthe log has reached its limit of %s, and the rest is left out",
                                    (int)(line - whole), whole, log->end >= MAX_LOG_LINES ? "lines" : "size");
            return;
        }
        line = *end ? end + 1 : NULL;
    }
}

/* A few lines are saved at once, but take much room. So when enough have come, they are saved again as one block. */
static void save_run(Execution *execution, LogRun *taken)
{
    LogRecord *log = execution->log, saved = *log;
    APPEND(log, runs, taken);
    execution->recent_log_size += protobuf_c_message_get_packed_size(&taken->base);
    if (execution->recent_log_size < BLOCK_SIZE) {
        saved.first = log->end - taken->count;
        saved.n_runs = 1;
        saved.runs = &taken;
        core_save_and_free(execution->core, message_copy(&saved));
        return;
    }
    core_save_and_free(execution->core, g_memdup2(log, sizeof *log));
    log->n_runs = execution->recent_log_size = 0;
    log->runs = NULL;
}

static void add_lines(Execution *execution, LogLine *taken, char separator)
{
    if (!execution->log)
        execution->log = message_new(&log_record__descriptor);
    LogRecord *log = execution->log;
    if (is_full(log)) {
        message_free(taken);
        return;
    }
    log->execution_id = execution_id(execution);
    uint64_t first = log->end;
    if (!log->n_runs)
        log->first = first;
    mask_field(&taken->text, execution->inputs);
    count_lines(log, &taken->text, separator);
    LogRun *run = message_new(&log_run__descriptor);
    message_replace((void **)&run->line, taken);
    run->count = (uint32_t)(log->end - first);
    save_run(execution, run);
}

void execution_take_log(Execution *execution, LogBatch *batch)
{
    for (size_t i = 0; i < batch->n_lines; i++)
        add_lines(execution, batch->lines[i], '\n');
    batch->n_lines = 0;
}

void execution_log(Execution *execution, const Step *step, const char *format, ...)
{
    LogLine *line = message_new(&log_line__descriptor);
    line->log_time = execution->core->now.wall;
    line->worker = g_strdup("coordinator");
    line->step_name = step ? g_strdup(step->record->info->step_name) : NULL;
    line->partition = -1;
    va_list arguments;
    va_start(arguments, format);
    line->text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    add_lines(execution, line, '\0');
}
