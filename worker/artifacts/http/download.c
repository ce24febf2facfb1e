/* downloadProcessor. A file gets its name only when it is whole and durable, so being there is proof of being done. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "common/value.h"
#include "worker/artifacts/catalog.h"
#include "worker/artifacts/durations.h"
#include "worker/artifacts/file/disk.h"
#include "worker/artifacts/folder/scratch.h"
#include "worker/artifacts/http/client.h"
#include "worker/artifacts/http/download_name.h"

enum { FIRST_SUCCESS = 200, NOT_READY = 202, PARTIAL_CONTENT = 206 };

typedef struct {
    const char *directory;
    Millis timeout;
    char *temporary; /* NULL until the first item */
} Downloader;

typedef struct {
    int fd;
    const char *path;
} Download;

static bool prepare_folder(Downloader *downloader, BatchContext *ctx, GError **error)
{
    if (downloader->temporary)
        return true;
    if (!disk_make_folder(downloader->directory, error))
        return false;
    downloader->temporary = scratch_claim(ctx, downloader->directory);
    return true;
}

static bool receive(void *data, BatchBytes piece, GError **error)
{
    const Download *download = data;
    return disk_write(download->fd, piece.data, piece.size, download->path, error);
}

static bool fetch_into(const Downloader *downloader, BatchContext *ctx, const char *url, const char *path,
                       GError **error)
{
    g_auto(DiskFile) fd = open(downloader->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0)
        return fail_errno(error, "cannot write \"%s\"", path);
    Download download = {fd, path};
    HttpRequest request = {
        .url = url, .timeout = downloader->timeout, .avoids_http2 = true, .receive = receive, .data = &download};
    int status = http_request(ctx, &request, error);
    if (!status)
        return false;
    if (status < FIRST_SUCCESS || status == NOT_READY || status >= PARTIAL_CONTENT)
        return http_fail_status(&request, status, NULL, error);
    return fsync(fd) == 0 || fail_errno(error, "cannot write \"%s\"", path);
}

static bool fetch(Downloader *downloader, BatchContext *ctx, const char *url, const char *path, GError **error)
{
    if (!prepare_folder(downloader, ctx, error))
        return false;
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return true;
    if (fetch_into(downloader, ctx, url, path, error) && disk_rename(downloader->temporary, path, error))
        return true;
    unlink(downloader->temporary);
    return false;
}

static const BatchValue *find_url(const BatchValue *item)
{
    const BatchValue *field = item->type == BATCH_RECORD && item->length == 1 ? item->as.many.values : NULL;
    return !value_is_container(item) ? item : field ? field : batch_lookup(item, "url");
}

static bool process(void *self, BatchContext *ctx, BatchValue *item)
{
    Downloader *downloader = self;
    const BatchValue *text = find_url(item);
    if (!text || text->type != BATCH_TEXT || memchr(text->as.text, '\0', text->length))
        return batch_fail(ctx, "batch.data.value", "the item must be a URL, or a record with one in its field \"url\"");
    g_autofree char *url = g_strstrip(g_strndup(text->as.text, text->length));
    g_autofree char *name = download_name(url), *path = g_build_filename(downloader->directory, name, NULL);
    g_autoptr(GError) error = NULL;
    if (!fetch(downloader, ctx, url, path, &error))
        return builtin_fail(ctx, error);
    *item = builtin_copy_text(ctx, path, strlen(path));
    return true;
}

static void *create(BatchContext *ctx)
{
    Downloader downloader = {.directory = batch_property(ctx, "directory")};
    return builtin_duration(ctx, "timeout", &downloader.timeout) ? g_memdup2(&downloader, sizeof downloader) : NULL;
}

static void destroy(void *self)
{
    Downloader *downloader = self;
    g_free(downloader->temporary);
    g_free(downloader);
}

const BatchArtifact download_processor = {
    .size = sizeof(BatchArtifact),
    .name = "downloadProcessor",
    .properties = download_processor_properties,
    .create = create,
    .destroy = destroy,
    .processor = &(const BatchProcessor){.process = process},
    .has_effects = true,
};
