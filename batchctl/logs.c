/* The logs command. */
#include "batchctl/commands.h"
#include "batchctl/terminal.h"
#include "batchctl/words.h"
#include "common/view.h"

enum { LINES_PER_PAGE = 2000, FOLLOW_INTERVAL = 100 };

typedef struct {
    Invocation *invocation;
    uint64_t id;
    uint64_t printed;
} Log;

static void print_as_text(const LogLine *line)
{
    g_autofree char *time = words_for_time(line->log_time);
    g_autoptr(GString) source = g_string_new(line->worker);
    if (line->step_name)
        g_string_append_printf(source, " %s", line->step_name);
    if (line->partition >= 0)
        g_string_append_printf(source, "#%d", line->partition);
    g_autofree char *escaped = terminal_escape(source->str);
    /* Further lines are indented, so that none can pass for an entry of its own. */
    g_autoptr(GString) text = g_string_new(line->text);
    g_string_replace(text, "\n", "\n    ", 0);
    terminal_print(stdout, PLAIN, "%s [%s] %s\n", time ? time : "", escaped, text->str);
}

/* The JSON array is written as it comes, since a log may be long, or still growing. */
static void print_line(Log *log, const LogLine *line)
{
    if (log->invocation->options.json) {
        arena_reset(log->invocation->arena);
        BatchValue view = view_of_message(log->invocation->arena, line);
        terminal_print(stdout, PLAIN, "%s\n", log->printed ? "," : "[");
        terminal_print_json(&view, false);
    } else {
        print_as_text(line);
    }
    log->printed++;
}

/* Prints all that there is so far, and tells whether more may come. */
static bool print_new_lines(Log *log, bool *running, GError **error)
{
    for (size_t count = 1; count && !ferror(stdout);) {
        Request request = request_of(REQUEST__VERB__LOGS, log->id);
        request.offset = log->printed;
        request.limit = LINES_PER_PAGE;
        g_autoptr(Response) response = invocation_ask(log->invocation, &request, error);
        if (!response)
            return false;
        count = response->n_log;
        for (size_t i = 0; i < count; i++)
            print_line(log, response->log[i]);
        *running = status_is_running(response->execution->batch_status);
    }
    return true;
}

/* Unlike a sleep, this ends early with the execution, or at a Ctrl-C. */
static bool pause_briefly(const Log *log, GError **error)
{
    Request request = request_of(REQUEST__VERB__STATUS, log->id);
    request.brief = true;
    request.patience = FOLLOW_INTERVAL;
    g_autoptr(Response) response = invocation_ask(log->invocation, &request, error);
    return response != NULL;
}

bool command_logs(Invocation *invocation, GError **error)
{
    Log log = {.invocation = invocation};
    if (!invocation_execution_id(invocation, &log.id, error))
        return false;
    bool running = false, ok = print_new_lines(&log, &running, error);
    bool begun = ok || log.printed;
    while (ok && running && invocation->options.follow && fflush(stdout) == 0 && !ferror(stdout)) {
        client_catch_interrupts(invocation->client);
        client_persist(invocation->client);
        ok = pause_briefly(&log, error) && print_new_lines(&log, &running, error);
    }
    if (begun && invocation->options.json)
        terminal_print(stdout, PLAIN, "%s]\n", log.printed ? "\n" : "[");
    else if (ok && !log.printed && terminal_is_live())
        terminal_print(stderr, PLAIN, "Its log is empty.\n");
    return ok;
}
