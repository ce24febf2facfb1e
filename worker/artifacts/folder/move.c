#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "common/path.h"
#include "worker/artifacts/builtin.h"
#include "worker/artifacts/catalog.h"
#include "worker/artifacts/file/output_path.h"
#include "worker/artifacts/folder/crossing.h"
#include "worker/artifacts/folder/disk.h"
#include "worker/artifacts/folder/guard.h"

typedef struct {
    BatchContext *ctx;
    const char *from;
    const char *to;     /* as given */
    const char *inside; /* the name that `from` would have in the folder `to` */
} Move;

/* Names one way of moving, so that a try can tell which way an earlier one took. */
static char *key_of(const Move *move, const char *destination)
{
    g_autofree char *from = g_canonicalize_filename(move->from, NULL), *to = g_canonicalize_filename(destination, NULL);
    return g_strconcat(from, "\n", to, NULL);
}

/* "report.csv" was hardly a folder that is now called "archive". */
static bool could_have_become(const char *from, const char *folder)
{
    g_autofree char *name = g_path_get_basename(from);
    const char *dot = strrchr(name, '.');
    return !dot || dot == name || !g_ascii_isalpha(dot[1]) || g_str_has_suffix(folder, dot);
}

static bool accept_as_done(const Move *move, GError **error)
{
    const char *found = disk_has(move->inside) ? move->inside : NULL;
    if (!found && disk_has(move->to) && !g_str_has_suffix(move->to, "/") && !strpbrk(move->from, "*?") &&
        (!g_file_test(move->to, G_FILE_TEST_IS_DIR) || could_have_become(move->from, move->to)))
        found = move->to;
    if (!found)
        return fail(error, "batch.io", "cannot move \"%s\": it does not exist%s", move->from,
                    strpbrk(move->from, "*?") ? "\nhint: moveBatchlet takes one name, and no glob." : "");
    batch_log(move->ctx, "\"%s\" is gone and \"%s\" is there, so it counts as moved", move->from, found);
    return true;
}

static bool have_same_bytes(const char *one, const char *other)
{
    g_autoptr(GMappedFile) a = g_mapped_file_new(one, false, NULL), b = g_mapped_file_new(other, false, NULL);
    g_autoptr(GBytes) left = a ? g_mapped_file_get_bytes(a) : NULL, right = b ? g_mapped_file_get_bytes(b) : NULL;
    return left && right && g_bytes_get_size(left) == g_bytes_get_size(right) &&
           (!g_bytes_get_size(left) || g_bytes_equal(left, right));
}

/* A folder that is in the way is left to rename(), which replaces only an empty one. */
static bool check_destination(const Move *move, const char *destination, GError **error)
{
    struct stat source, present;
    if (lstat(move->from, &source) != 0 || lstat(destination, &present) != 0)
        return true;
    g_autofree char *target = path_resolve(move->from, NULL), *replaced = path_resolve(destination, NULL);
    if ((source.st_dev == present.st_dev && source.st_ino == present.st_ino) ||
        (!S_ISLNK(present.st_mode) && g_str_equal(target, replaced)))
        return fail(error, "batch.config", "\"%s\" and \"%s\" are the same file", move->from, destination);
    return S_ISDIR(present.st_mode) || batch_property_bool(move->ctx, "overwrite") ||
           (S_ISREG(source.st_mode) && S_ISREG(present.st_mode) && have_same_bytes(move->from, destination)) ||
           fail(error, "batch.io",
                "cannot move \"%s\" to \"%s\": that exists, and differs\nhint: To replace it, leave out overwrite.",
                move->from, destination);
}

static bool move_to(const Move *move, const char *destination, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(destination), *key = key_of(move, destination);
    if (!check_destination(move, destination, error) || !disk_make_folder(folder, error))
        return false;
    if (rename(move->from, destination) == 0 && folder_sync(folder))
        return true;
    return errno == EXDEV ? crossing_move(move->ctx, move->from, destination, key, error)
                          : fail_errno(error, "cannot move \"%s\" to \"%s\"", move->from, destination);
}

static bool finish_earlier(const Move *move, const char *destination, GError **error)
{
    g_autofree char *key = key_of(move, destination);
    return !crossing_is_pending(move->from, key) || crossing_finish(move->from, destination, key, error);
}

static bool perform(const Move *move, GError **error)
{
    g_autofree char *launched = g_get_current_dir();
    if (!guard_check(move->from, launched, "move", error) || !finish_earlier(move, move->to, error) ||
        !finish_earlier(move, move->inside, error))
        return false;
    if (!disk_has(move->from))
        return errno == ENOENT ? accept_as_done(move, error) : fail_errno(error, "cannot move \"%s\"", move->from);
    bool into = g_str_has_suffix(move->to, "/") || g_file_test(move->to, G_FILE_TEST_IS_DIR);
    return move_to(move, into ? move->inside : move->to, error);
}

static bool process(void *self, BatchContext *ctx, BatchCall *call)
{
    const char *to = batch_property(ctx, "to");
    g_autofree char *from = guard_trim(batch_property(ctx, "from")), *name = g_path_get_basename(from);
    g_autofree char *inside = g_build_filename(to, name, NULL);
    g_autoptr(GError) error = NULL;
    return perform(&(Move){ctx, from, to, inside}, &error) || builtin_fail(ctx, error);
}

const BatchArtifact move_batchlet = {
    .size = sizeof(BatchArtifact),
    .name = "moveBatchlet",
    .properties = move_batchlet_properties,
    .methods = {[BATCH_PROCESS] = process},
    .repeatable = true,
};
