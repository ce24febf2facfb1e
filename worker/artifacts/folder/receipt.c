#include "worker/artifacts/folder/receipt.h"

#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "common/error.h"
#include "common/hash.h"
#include "common/json.h"
#include "worker/artifacts/file/disk.h"

#define ATTRIBUTE "user.batchyard.moved"

/* Someone who launches the same again means the same file. A timer that does so, later on, means a new one. */
enum { REPEAT_SECONDS = 60 };

/* A receipt is a line of these words. */
enum { WORD_STEP, WORD_LAUNCH, WORD_TIME, WORD_COUNT };

static char *hidden_file(const char *target)
{
    g_autofree char *whole = g_canonicalize_filename(target, NULL);
    g_autofree char *folder = g_path_get_dirname(whole), *name = g_path_get_basename(whole);
    return disk_hidden_path(folder, name, "receipt");
}

static char *receipt_for(BatchContext *ctx, const char *from)
{
    g_autofree char *source = g_canonicalize_filename(from, NULL);
    g_autofree char *step = g_strconcat(source, "\n", batch_attempt(ctx)->step_key, NULL);
    g_autoptr(GString) launch = g_string_new(source);
    BatchValue value;
    if (batch_get(ctx, BATCH_JOB_NAME, &value))
        json_append(launch, &value, false);
    if (batch_get(ctx, BATCH_JOB_PLAIN_PARAMETERS, &value))
        json_append(launch, &value, false);
    return g_strdup_printf("%" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT " %" G_GINT64_FORMAT,
                           hash_bytes(step, strlen(step)), hash_bytes(launch->str, launch->len),
                           g_get_real_time() / G_USEC_PER_SEC);
}

bool receipt_write(BatchContext *ctx, const char *from, const char *target, GError **error)
{
    g_autofree char *receipt = receipt_for(ctx, from), *file = hidden_file(target);
    return g_file_set_contents_full(file, receipt, -1, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                    0666, NULL) ||
           fail_errno(error, "cannot move \"%s\" to \"%s\"", from, target);
}

void receipt_attach(const char *target)
{
    g_autofree char *file = hidden_file(target), *receipt = NULL;
    if (g_file_get_contents(file, &receipt, NULL, NULL) &&
        lsetxattr(target, ATTRIBUTE, receipt, strlen(receipt), 0) == 0)
        unlink(file);
}

void receipt_withdraw(const char *target)
{
    g_autofree char *file = hidden_file(target);
    unlink(file);
}

static char *receipt_of(const char *target)
{
    g_autofree char *file = hidden_file(target);
    char *beside = NULL, attached[128];
    if (g_file_get_contents(file, &beside, NULL, NULL))
        return beside;
    ssize_t size = lgetxattr(target, ATTRIBUTE, attached, sizeof attached);
    return g_strndup(attached, (size_t)MAX(size, 0));
}

bool receipt_is_valid(BatchContext *ctx, const char *from, const char *target)
{
    g_autofree char *found_line = receipt_of(target), *own_line = receipt_for(ctx, from);
    g_auto(GStrv) found = g_strsplit(found_line, " ", -1), own = g_strsplit(own_line, " ", -1);
    if (!disk_has(target) || g_strv_length(found) != WORD_COUNT)
        return false;
    return g_str_equal(found[WORD_STEP], own[WORD_STEP]) ||
           (g_str_equal(found[WORD_LAUNCH], own[WORD_LAUNCH]) &&
            g_ascii_strtoll(found[WORD_TIME], NULL, 10) > g_ascii_strtoll(own[WORD_TIME], NULL, 10) - REPEAT_SECONDS);
}
