#include "worker/artifacts/command/recipient.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "common/collections.h"
#include "worker/artifacts/builtin.h"
#include "worker/artifacts/command/child.h"
#include "worker/artifacts/file/disk.h"

#define OWNER_ATTRIBUTE "user.batchyard.partition"

enum {
    /* The first few items go one by one, to see whether each comes out before the next is read. The very first counts
     * only until the second, since a program may treat it apart. */
    TRIALS = 4,
    /* For a program that has read everything, but does not come to rest. One that passed its trials is only slow. */
    REST_PATIENCE = 10000,
    LONG_REST_PATIENCE = 600000,
};

struct Recipient {
    BatchContext *ctx;
    Ledger *ledger;
    Child *child;
    Outlets outlets; /* when it was last looked at */
    int trials;
    bool passes_on; /* every trial so far says so */
    bool has_taken; /* a whole chunk */
    bool has_twins; /* other partitions run the very same command */
    bool is_partition;
};

Recipient *recipient_start(BatchContext *ctx, const ShellScript *script, Ledger *ledger, GError **error)
{
    Recipient recipient = {.ctx = ctx, .ledger = ledger, .is_partition = builtin_in_partition(ctx)};
    recipient.has_twins = recipient.is_partition && !batch_property_varies(ctx, "command");
    /* Run a second time, "cat > out" would wipe out what is committed. So sh is told to overwrite no file. */
    bool is_one_of_several = ledger->written || recipient.has_twins;
    if (is_one_of_several)
        batch_log(ctx, "the command runs more than once in this step, so \">\" may not overwrite a file; add to one "
                       "with \">>\"");
    g_autofree char *text = g_strconcat(is_one_of_several ? "set -C; " : "", script->text, NULL);
    recipient.child = child_start(ctx, &(ShellScript){text, script->values}, CHILD_FED, error);
    return recipient.child ? g_memdup2(&recipient, sizeof recipient) : NULL;
}

void recipient_free(Recipient *recipient)
{
    if (!recipient)
        return;
    child_free(recipient->child);
    outlets_clear(&recipient->outlets);
    g_free(recipient);
}

GString *recipient_input(Recipient *recipient)
{
    return child_input(recipient->child);
}

/* Files that it overwrites */

/* Partitions may run at different times and on different hosts, so the file itself says whose it is. Where it cannot,
 * twins are taken to share it. */
static bool claim_file(const Recipient *recipient, const char *file)
{
    const BatchAttempt *attempt = batch_attempt(recipient->ctx);
    g_autofree char *step = g_strdup_printf("%s %" G_GUINT64_FORMAT " ", attempt->step_key, attempt->generation);
    g_autofree char *own = g_strdup_printf("%s%u", step, attempt->partition);
    char owner[256] = "";
    if (getxattr(file, OWNER_ATTRIBUTE, owner, sizeof owner - 1) > 0 && g_str_has_prefix(owner, step))
        return g_str_equal(owner, own);
    return setxattr(file, OWNER_ATTRIBUTE, own, strlen(own), 0) == 0 || !disk_has(file) || !recipient->has_twins ||
           batch_property_bool(recipient->ctx, "resumable");
}

static bool claim_files(Recipient *recipient, GError **error)
{
    FOR_EACH (const char, file, recipient->ledger->overwritten) {
        if (recipient->is_partition && !claim_file(recipient, file)) {
            batch_log(recipient->ctx, "the command has opened \"%s\" to write, and not to append", file);
            recipient->ledger->doubt = DOUBT_SHARED_FILE;
            return ledger_check(recipient->ledger, false, error);
        }
    }
    return true;
}

static bool look(Recipient *recipient, GError **error)
{
    child_look(recipient->child, &recipient->outlets);
    GPtrArray *known = recipient->ledger->overwritten;
    FOR_EACH (const char, file, recipient->outlets.overwritten)
        if (!g_ptr_array_find_with_equal_func(known, file, g_str_equal, NULL))
            g_ptr_array_add(known, g_strdup(file));
    return claim_files(recipient, error);
}

/* Whether it has saved its items */

static void note_appended_file(Recipient *recipient)
{
    Ledger *ledger = recipient->ledger;
    struct stat status;
    const char *file = recipient->outlets.appended;
    g_free(ledger->appended);
    ledger->appended = file && stat(file, &status) == 0 ? g_strdup(file) : NULL;
    ledger->appended_size = ledger->appended ? status.st_size : 0;
}

static bool has_gained_whole_lines(const char *file, int64_t old_size)
{
    g_auto(DiskFile) fd = open(file, O_RDONLY | O_CLOEXEC);
    off_t size = fd < 0 ? 0 : lseek(fd, 0, SEEK_END);
    char last = '\0';
    return size > old_size && pread(fd, &last, 1, size - 1) == 1 && last == '\n';
}

/* Most languages empty their buffers on exit, even after an error, and a buffer gives up its oldest lines first. */
static bool has_flushed(const Recipient *recipient)
{
    const Ledger *ledger = recipient->ledger;
    const Outlets *outlets = &recipient->outlets;
    /* With a second file, the one that gains lines might be only a log. */
    return ledger->appended && child_has_exited(recipient->child) && !outlets->is_partial &&
           g_hash_table_size(outlets->open) == 1 && !outlets->has_pipeline && !recipient->has_twins &&
           has_gained_whole_lines(ledger->appended, ledger->appended_size);
}

static bool note_failure(Recipient *recipient)
{
    if (recipient->ledger->doubt == DOUBT_HELD && has_flushed(recipient))
        recipient->ledger->doubt = DOUBT_NONE;
    if (recipient->ledger->doubt == DOUBT_UNFINISHED && recipient->has_taken)
        recipient->ledger->doubt = DOUBT_AT_END;
    return false;
}

/* As a script does that reads all, and only then opens its file. */
static bool has_saved_unseen(const Recipient *recipient)
{
    const Outlets *before_end = &recipient->outlets;
    return !recipient->passes_on && !before_end->is_partial && !g_hash_table_size(before_end->open) &&
           child_stored(recipient->child) > before_end->stored;
}

/* Giving */

static bool hand_over(Recipient *recipient, GError **error)
{
    Child *child = recipient->child;
    bool has_passed = recipient->passes_on && recipient->trials > 1;
    if (!child_await_rest(child, has_passed ? LONG_REST_PATIENCE : REST_PATIENCE, error))
        return false;
    if (child_left_input(child))
        return child_finish(child, error) && child_fail(child, " before it had read all items", error);
    return !child_has_ended(child) || child_check_exit(child, error);
}

/* A program also writes as it starts, so the first trial proves something only if that is over. */
static bool await_start(Recipient *recipient, GError **error)
{
    if (!child_await_start(recipient->child, error) || !look(recipient, error))
        return false;
    recipient->passes_on = child_was_starved(recipient->child);
    return true;
}

/* Hands over the first line of the input alone. */
static bool run_trial(Recipient *recipient, GError **error)
{
    GString *input = child_input(recipient->child);
    size_t size = strcspn(input->str, "\n") + 1;
    g_autofree char *lines = g_strdup(input->str);
    g_string_truncate(input, 0);
    if (!recipient->trials && !await_start(recipient, error))
        return false;
    g_string_append_len(input, lines, (gssize)size);
    if (!hand_over(recipient, error))
        return false;
    g_auto(Outlets) before = recipient->outlets;
    recipient->outlets = (Outlets){0};
    if (!look(recipient, error))
        return false;
    g_string_append(input, lines + size);
    recipient->passes_on = (recipient->trials == 1 || recipient->passes_on) &&
                           outlets_show_item(&before, &recipient->outlets, (int64_t)size);
    recipient->trials++;
    return true;
}

bool recipient_give(Recipient *recipient, int64_t count, GError **error)
{
    GString *input = child_input(recipient->child);
    while (recipient->trials < TRIALS && input->len)
        if (!run_trial(recipient, error))
            return note_failure(recipient);
    if (!hand_over(recipient, error))
        return note_failure(recipient);
    if (!count)
        return true;
    recipient->has_taken = true;
    recipient->ledger->written += count;
    recipient->ledger->doubt = recipient->passes_on && child_was_starved(recipient->child) ? DOUBT_NONE : DOUBT_HELD;
    note_appended_file(recipient);
    return true;
}

bool recipient_finish(Recipient *recipient, GError **error)
{
    Ledger *ledger = recipient->ledger;
    if (!look(recipient, error))
        return false;
    if (!child_finish(recipient->child, error))
        return note_failure(recipient);
    g_clear_pointer(&ledger->appended, g_free);
    ledger->doubt = recipient->has_taken && has_saved_unseen(recipient) ? DOUBT_UNSEEN_FILE : DOUBT_NONE;
    /* Once more, since two partitions may have claimed a file at the same moment. */
    if (!claim_files(recipient, error))
        return false;
    return ledger->doubt == DOUBT_NONE || !recipient->has_twins ||
           ledger_check(ledger, batch_property_bool(recipient->ctx, "resumable"), error);
}
