#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/collections.h"
#include "common/path.h"
#include "worker/artifacts/builtin.h"
#include "worker/artifacts/catalog.h"
#include "worker/artifacts/file/disk.h"
#include "worker/artifacts/folder/crossing.h"
#include "worker/artifacts/folder/guard.h"
#include "worker/artifacts/folder/pattern.h"
#include "worker/artifacts/folder/receipt.h"
#include "worker/artifacts/folder/tree.h"

#define NOTE_FLAGS (G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE)

typedef struct {
    BatchContext *ctx;
    const char *from;
    const char *to;     /* as given */
    const char *inside; /* the name that `from` would have in the folder `to` */
    const char *note;   /* for a glob: a file to keep `from` in, since it matches no more once it is put aside */
} Move;

/* Names one way of moving, so that a try can tell which way an earlier one took. */
static char *key_of(const Move *move, const char *destination)
{
    g_autofree char *from = g_canonicalize_filename(move->from, NULL), *to = g_canonicalize_filename(destination, NULL);
    return g_strconcat(from, "\n", to, NULL);
}

static bool accept_as_done(const Move *move, GError **error)
{
    const char *const targets[] = {move->inside, move->to};
    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++) {
        if (receipt_is_valid(move->ctx, move->from, targets[i])) {
            receipt_attach(targets[i]);
            batch_log(move->ctx, "\"%s\" has already been moved to \"%s\"", move->from, targets[i]);
            return true;
        }
    }
    bool has_namesake = disk_has(move->inside) || g_file_test(move->to, G_FILE_TEST_IS_REGULAR);
    return fail(error, "batch.io", "cannot move \"%s\": it does not exist%s", move->from,
                has_namesake ? "\nhint: What has its new name was not moved there by this run. If it will do, restart "
                               "with --skip-step."
                             : "");
}

static bool have_same_bytes(const char *one, const char *other)
{
    g_autoptr(GMappedFile) a = g_mapped_file_new(one, false, NULL), b = g_mapped_file_new(other, false, NULL);
    g_autoptr(GBytes) left = a ? g_mapped_file_get_bytes(a) : NULL, right = b ? g_mapped_file_get_bytes(b) : NULL;
    return left && right && g_bytes_get_size(left) == g_bytes_get_size(right) &&
           (!g_bytes_get_size(left) || g_bytes_equal(left, right));
}

/* As with "in/prices.csv" to "archive", where the folder has not been made. */
static bool drops_extension(const Move *move, const char *destination)
{
    g_autofree char *old = g_path_get_basename(move->from), *new = g_path_get_basename(destination);
    return strchr(old + 1, '.') && !strchr(new, '.') && g_file_test(move->from, G_FILE_TEST_IS_REGULAR);
}

/* Who moves each night's file to an archive does not mean to lose the last one. It gets a number, as with mv --backup.
 */
static bool keep_namesake(const Move *move, const char *destination, GError **error)
{
    bool meant_for_folder = destination == move->inside || drops_extension(move, destination);
    if (!meant_for_folder || batch_property(move->ctx, "overwrite") || disk_has_folder(move->from) ||
        !g_file_test(destination, G_FILE_TEST_IS_REGULAR) || have_same_bytes(move->from, destination))
        return true;
    for (unsigned number = 1;; number++) {
        g_autofree char *kept = g_strdup_printf("%s.~%u~", destination, number);
        if (!disk_has(kept)) {
            batch_log(move->ctx, "keeping the earlier \"%s\" as \"%s\"", destination, kept);
            return disk_rename(destination, kept, error);
        }
    }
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
    return S_ISDIR(present.st_mode) || !batch_property(move->ctx, "overwrite") ||
           batch_property_bool(move->ctx, "overwrite") ||
           (S_ISREG(source.st_mode) && S_ISREG(present.st_mode) && have_same_bytes(move->from, destination)) ||
           fail(error, "batch.io",
                "cannot move \"%s\" to \"%s\": that exists, and differs\nhint: To replace it, set overwrite to true.",
                move->from, destination);
}

static bool prepare_destination(const Move *move, const char *destination, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(destination);
    return check_destination(move, destination, error) && keep_namesake(move, destination, error) &&
           disk_make_folder(folder, error);
}

static bool move_to(const Move *move, const char *destination, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(destination), *key = key_of(move, destination);
    if (rename(move->from, destination) == 0 && disk_sync_folder(folder))
        return true;
    if (errno != EXDEV)
        return fail_errno(error, "cannot move \"%s\" to \"%s\"", move->from, destination);
    if (move->note && !g_file_set_contents_full(move->note, move->from, -1, NOTE_FLAGS, 0666, NULL))
        return fail_errno(error, "cannot write in \"%s\"", move->to);
    return crossing_move(move->ctx, move->from, destination, key, error);
}

static bool finish_earlier(const Move *move, const char *destination, GError **error)
{
    g_autofree char *key = key_of(move, destination);
    return !crossing_is_pending(move->from, key) || crossing_finish(move->from, destination, key, error);
}

static bool move_with_receipt(const Move *move, const char *destination, GError **error)
{
    if (!prepare_destination(move, destination, error) || !receipt_write(move->ctx, move->from, destination, error))
        return false;
    bool moved = move_to(move, destination, error);
    if (moved)
        receipt_attach(destination);
    else if (disk_has(move->from))
        receipt_withdraw(destination);
    return moved;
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
    if (!into && !batch_property(move->ctx, "overwrite") && drops_extension(move, move->to))
        batch_log(move->ctx, "warning: \"%s\" becomes a file called \"%s\"; for a folder, end \"to\" with a slash",
                  move->from, move->to);
    return move_with_receipt(move, into ? move->inside : move->to, error);
}

/* In this `glob`, `from` is the pattern. */
static bool move_match(const Move *glob, const char *match, GError **error)
{
    g_autofree char *inside = g_build_filename(glob->to, pattern_relative(glob->from, match), NULL);
    g_autofree char *launched = g_get_current_dir();
    Move move = {glob->ctx, match, glob->to, inside, glob->note};
    return guard_check(match, launched, "move", error) && finish_earlier(&move, inside, error) &&
           (!disk_has(match) || (prepare_destination(&move, inside, error) && move_to(&move, inside, error)));
}

static bool is_within(const char *path, const char *folder)
{
    g_autofree char *inner = g_canonicalize_filename(path, NULL), *outer = g_canonicalize_filename(folder, NULL);
    return g_str_has_prefix(inner, outer) && strchr("/", inner[strlen(outer)]);
}

static bool move_matches(Move glob, GError **error)
{
    g_autofree char *key = key_of(&glob, glob.to), *note = disk_hidden_path(glob.to, key, "moving"), *cut_off = NULL;
    glob.note = note;
    g_autoptr(GPtrArray) matches = g_ptr_array_new_with_free_func(g_free);
    if ((g_file_get_contents(note, &cut_off, NULL, NULL) && !move_match(&glob, cut_off, error)) ||
        !pattern_add_matches(glob.from, "move", matches, error))
        return false;
    size_t count = 0;
    FOR_EACH (const char, match, matches) {
        /* The glob may also match the folder that all goes to, or what is in it already. */
        if (is_within(glob.to, match) || (is_within(match, glob.to) && !is_within(glob.from, glob.to)))
            continue;
        if (!heed_stop(glob.ctx, error) || !move_match(&glob, match, error))
            return false;
        count++;
    }
    unlink(note);
    batch_log(glob.ctx, "moved to \"%s\": %zu", glob.to, count);
    return true;
}

static bool process(void *self, BatchContext *ctx, BatchCall *call)
{
    const char *to = batch_property(ctx, "to");
    g_autofree char *from = guard_trim(batch_property(ctx, "from")), *name = g_path_get_basename(from);
    g_autofree char *inside = g_build_filename(to, name, NULL);
    g_autoptr(GError) error = NULL;
    /* Brackets alone make no glob here, or "March [final].csv" would become one when it is gone. */
    g_autofree char *pattern = strpbrk(from, "*?") ? pattern_of(ctx, "from") : NULL;
    bool moved = pattern ? move_matches((Move){.ctx = ctx, .from = pattern, .to = to}, &error)
                         : perform(&(Move){.ctx = ctx, .from = from, .to = to, .inside = inside}, &error);
    return moved || builtin_fail(ctx, error);
}

const BatchArtifact move_batchlet = {
    .size = sizeof(BatchArtifact),
    .name = "moveBatchlet",
    .properties = move_batchlet_properties,
    .methods = {[BATCH_PROCESS] = process},
    .repeatable = true,
};
