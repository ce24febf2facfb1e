#include "worker/artifacts/command/dialogue.h"

#include "worker/artifacts/command/child.h"
#include "worker/artifacts/command/protocol.h"
#include "worker/artifacts/durations.h"

#define ONE_FOR_ONE "\nhint: It must answer each line with exactly one line of JSON, and print all else to stderr."
#define FLUSH                                                                                                     \
    "\nhint: It must answer every line, with null to filter the item, and flush its output after each. Debian's " \
    "awk also needs -W interactive."

enum {
    SILENCE_BEFORE_LOOKING = 200,
    /* The processes are not all seen at one instant, so one look proves nothing. */
    LOOKS_TO_BE_SURE = 8,
    SILENCE_BEFORE_WARNING = 20000,
    REST_PATIENCE = 2000,
};

struct Dialogue {
    BatchContext *ctx;
    ShellScript script;
    Millis timeout;
    JsonParser *parser;
    Child *child;
    uint64_t asked, answered; /* of this child */
    int starved_looks;
    bool warned;
    GError *breach; /* how the answers fell out of step, or why there can be none */
};

Dialogue *dialogue_new(BatchContext *ctx)
{
    Dialogue *dialogue = g_new0(Dialogue, 1);
    dialogue->ctx = ctx;
    dialogue->parser = protocol_parser_new(ctx);
    if (!builtin_duration(ctx, "timeout", &dialogue->timeout) || !command_load(ctx, &dialogue->script))
        g_clear_pointer(&dialogue, dialogue_free);
    return dialogue;
}

void dialogue_free(Dialogue *dialogue)
{
    if (!dialogue)
        return;
    child_free(dialogue->child);
    shell_script_clear(&dialogue->script);
    json_parser_free(dialogue->parser);
    g_clear_error(&dialogue->breach);
    g_free(dialogue);
}

static bool start(Dialogue *dialogue, GError **error)
{
    if (dialogue->child)
        return true;
    dialogue->asked = dialogue->answered = 0;
    dialogue->child = child_start(dialogue->ctx, &dialogue->script, CHILD_FED | CHILD_HEARD, error);
    if (dialogue->child)
        child_set_timeout(dialogue->child, dialogue->timeout);
    return dialogue->child != NULL;
}

static bool next_line(Dialogue *dialogue, BatchBytes *line)
{
    while (child_next_line(dialogue->child, line))
        if (!protocol_is_blank(*line))
            return true;
    return false;
}

static bool check_no_surplus(Dialogue *dialogue)
{
    BatchBytes line;
    if (dialogue->breach)
        return false;
    return !next_line(dialogue, &line) ||
           fail(&dialogue->breach, "batch.command",
                "the command has given more answers than the %" G_GUINT64_FORMAT " that it was asked for" ONE_FOR_ONE,
                dialogue->asked);
}

static bool check_not_starved(Dialogue *dialogue)
{
    Millis silence = child_silence(dialogue->child);
    if (silence > SILENCE_BEFORE_WARNING && !dialogue->warned) {
        batch_log(dialogue->ctx, "still waiting for the command to answer; does it flush its output after each line?");
        dialogue->warned = true;
    }
    bool starved = silence > SILENCE_BEFORE_LOOKING && child_is_starved(dialogue->child);
    dialogue->starved_looks = starved ? dialogue->starved_looks + 1 : 0;
    return dialogue->starved_looks < LOOKS_TO_BE_SURE ||
           fail(&dialogue->breach, "batch.command",
                "the command waits for more input, but has answered only %" G_GUINT64_FORMAT " of %" G_GUINT64_FORMAT
                " items" FLUSH,
                dialogue->answered, dialogue->asked);
}

/* After a timeout nobody knows which item lacks its answer, so no rule may skip one. */
static bool wait_a_moment(Dialogue *dialogue, GError **error)
{
    GError *cause = NULL;
    if (child_wait(dialogue->child, &cause))
        return check_not_starved(dialogue);
    g_propagate_error(g_str_equal(error_class(cause), BATCH_INTERRUPTED) ? error : &dialogue->breach, cause);
    return false;
}

static bool await_answer(Dialogue *dialogue, BatchValue *answer, GError **error)
{
    Child *child = dialogue->child;
    BatchBytes line;
    while (!next_line(dialogue, &line)) {
        if (child_has_ended(child))
            return child_fail(child, " before it had answered", child_was_not_found(child) ? &dialogue->breach : error);
        if (!wait_a_moment(dialogue, error))
            return false;
    }
    dialogue->answered++;
    g_autoptr(GError) cause = NULL;
    if (protocol_read(dialogue->parser, dialogue->ctx, &line, answer, &cause))
        return true;
    /* The line goes to the log whole, where a secret in it is masked. */
    batch_log(dialogue->ctx, "%.*s", (int)line.size, line.data);
    return fail(&dialogue->breach, "batch.command",
                "the command's answer number %" G_GUINT64_FORMAT
                ", which is in the log, cannot be read: %.*s" ONE_FOR_ONE,
                dialogue->answered, (int)strcspn(cause->message, "\n"), cause->message);
}

static bool give_up(Dialogue *dialogue, GError **error)
{
    g_clear_pointer(&dialogue->child, child_free);
    if (dialogue->breach) {
        g_clear_error(error);
        g_propagate_error(error, g_error_copy(dialogue->breach));
    }
    return false;
}

size_t dialogue_ask(Dialogue *dialogue, const BatchItem *items, size_t count, BatchValue *answers, GError **error)
{
    if (dialogue->breach || !start(dialogue, error)) {
        give_up(dialogue, error);
        return 0;
    }
    GString *input = child_input(dialogue->child);
    g_autoptr(GError) unsendable = NULL;
    size_t sent = 0, done = 0;
    while (sent < count && protocol_append(input, &items[sent].value, &unsendable))
        sent++;
    dialogue->asked += sent;
    while (done < sent && await_answer(dialogue, &answers[done], error))
        done++;
    if (done < sent || !check_no_surplus(dialogue))
        give_up(dialogue, error);
    else if (unsendable)
        g_propagate_error(error, g_steal_pointer(&unsendable));
    return dialogue->breach ? 0 : done;
}

static bool await_end(Dialogue *dialogue, GError **error)
{
    child_end_input(dialogue->child);
    while (!child_has_ended(dialogue->child))
        if (!child_wait(dialogue->child, error) || !check_no_surplus(dialogue))
            return false;
    return true;
}

bool dialogue_settle(Dialogue *dialogue, bool last, GError **error)
{
    Child *child = dialogue->child;
    if (!child)
        return !dialogue->breach || give_up(dialogue, error);
    bool quiet = last ? await_end(dialogue, error) : child_await_rest(child, REST_PATIENCE, error);
    if (!check_no_surplus(dialogue) || !quiet || (child_has_ended(child) && !child_check_exit(child, error)))
        return give_up(dialogue, error);
    if (last)
        g_clear_pointer(&dialogue->child, child_free);
    return true;
}
