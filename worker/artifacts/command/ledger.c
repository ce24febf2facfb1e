#include "worker/artifacts/command/ledger.h"

#include <sys/stat.h>

#include "common/collections.h"
#include "common/error.h"
#include "common/value.h"

#define START_OVER "To send all items again, remove what was written, and restart with --rerun-step."
#define SAY_RESUMABLE "set the writer's property \"resumable\" to true, and restart."

/* A position is a list. In format 1 it ends before FORMAT, has one file or null, and DOUBT is whether it is AT_END. */
enum { WRITTEN, OVERWRITTEN, DOUBT, FORMAT, APPENDED, APPENDED_SIZE, POSITION_LENGTH };
enum { POSITION_FORMAT = 2 };

static char *copy_text(const BatchValue *value)
{
    return value->type == BATCH_TEXT ? g_strndup(value->as.text, value->length) : NULL;
}

void ledger_load(Ledger *ledger, const BatchValue *position)
{
    *ledger = (Ledger){.overwritten = g_ptr_array_new_with_free_func(g_free)};
    if (position->type != BATCH_LIST || (position->length != FORMAT && position->length != POSITION_LENGTH))
        return;
    const BatchValue *saved = position->as.many.values, *files = &saved[OVERWRITTEN];
    ledger->written = saved[WRITTEN].as.integer;
    /* With nothing committed, every item is sent again. */
    if (!ledger->written && saved[DOUBT].as.integer != DOUBT_SHARED_FILE)
        return;
    ledger->doubt = (Doubt)saved[DOUBT].as.integer;
    if (files->type == BATCH_TEXT)
        g_ptr_array_add(ledger->overwritten, copy_text(files));
    for (size_t i = 0; files->type == BATCH_LIST && i < files->length; i++)
        g_ptr_array_add(ledger->overwritten, copy_text(&files->as.many.values[i]));
    if (position->length == POSITION_LENGTH) {
        ledger->appended = copy_text(&saved[APPENDED]);
        ledger->appended_size = saved[APPENDED_SIZE].as.integer;
    }
}

void ledger_clear(Ledger *ledger)
{
    g_clear_pointer(&ledger->overwritten, g_ptr_array_unref);
    g_clear_pointer(&ledger->appended, g_free);
}

BatchValue ledger_position(const Ledger *ledger, BatchContext *ctx)
{
    BatchValue *saved = batch_alloc(ctx, (POSITION_LENGTH + ledger->overwritten->len) * sizeof *saved);
    BatchValue *files = saved + POSITION_LENGTH;
    FOR_EACH (const char, file, ledger->overwritten)
        files[file_index] = value_of_string(file);
    saved[WRITTEN] = batch_int(ledger->written);
    saved[OVERWRITTEN] = (BatchValue){.type = BATCH_LIST, .length = ledger->overwritten->len, .as.many.values = files};
    saved[DOUBT] = batch_int(ledger->doubt);
    saved[FORMAT] = batch_int(POSITION_FORMAT);
    saved[APPENDED] = ledger->appended ? value_of_string(ledger->appended) : (BatchValue){0};
    saved[APPENDED_SIZE] = batch_int(ledger->appended_size);
    return (BatchValue){.type = BATCH_LIST, .length = POSITION_LENGTH, .as.many.values = saved};
}

static bool check_doubt(const Ledger *ledger, bool resumable, GError **error)
{
    if (ledger->doubt == DOUBT_AT_END)
        return fail(error, "batch.command",
                    "the step failed after the command had been given all %" G_GINT64_FORMAT
                    " items, and a restart cannot give them again\nhint: " START_OVER
                    " If the command did save them, restart with --skip-step.",
                    ledger->written);
    if (ledger->doubt == DOUBT_SHARED_FILE)
        return fail(error, "batch.config",
                    "partitions write over each other's items, in a file that the command opens\nhint: Have it append, "
                    "or give each partition a file of its own. " START_OVER);
    if (ledger->doubt == DOUBT_HELD && !resumable)
        return fail(error, "batch.command",
                    "the command did not end well, and may not have saved all the %" G_GINT64_FORMAT
                    " items that count as written\nhint: " START_OVER " If it did save them, " SAY_RESUMABLE,
                    ledger->written);
    if (ledger->doubt == DOUBT_UNSEEN_FILE && !resumable)
        return fail(error, "batch.config",
                    "the command saves its items only when its input ends, so a second run of it may write over "
                    "them\nhint: Run it once, in a step with no partitions. " START_OVER
                    " If no run writes over another, " SAY_RESUMABLE);
    return true;
}

static bool check_files(const Ledger *ledger, GError **error)
{
    FOR_EACH (const char, file, ledger->overwritten)
        if (g_file_test(file, G_FILE_TEST_EXISTS))
            return fail(error, "batch.config",
                        "the command would start again and write over \"%s\", which holds earlier items\nhint: Launch "
                        "with --new; or move that file aside, and restart. A program that appends needs neither.",
                        file);
    /* As after a power cut. */
    struct stat status;
    return !ledger->appended || stat(ledger->appended, &status) != 0 || status.st_size >= ledger->appended_size ||
           fail(error, "batch.command",
                "\"%s\" is shorter than it was at the last commit, so it lacks items that count as "
                "written\nhint: " START_OVER " If they are elsewhere, move that file aside, and restart.",
                ledger->appended);
}

bool ledger_check(Ledger *ledger, bool resumable, GError **error)
{
    if (!check_doubt(ledger, resumable, error) || !check_files(ledger, error))
        return false;
    if (ledger->doubt != DOUBT_UNFINISHED)
        ledger->doubt = DOUBT_NONE;
    g_ptr_array_set_size(ledger->overwritten, 0);
    return true;
}
