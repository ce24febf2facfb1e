#include "common/executor_process.h"

#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/error.h"
#include "common/program.h"

bool executor_spawn(int output, SpawnEntry *entry, pid_t *pid, Channel *channel, GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return fail_errno(error, "cannot start an executor");
    g_autofree char *program = program_sibling("batch-worker");
    Spawn spawn = {.argv = (const char *[]){program, EXECUTOR_ARGUMENT, NULL},
                   .output = output,
                   .passed = ends[1],
                   .own_session = true,
                   .entry = entry};
    bool started = spawn_start(&spawn, pid, error);
    close(ends[1]);
    if (started)
        channel_init(channel, ends[0]);
    else
        close(ends[0]);
    return started;
}

char *bundle_hash(const void *packed, size_t size)
{
    return g_compute_checksum_for_data(G_CHECKSUM_SHA256, packed, size);
}

const BundleFile *bundle_job_file(const Bundle *bundle)
{
    for (size_t i = 0; i < bundle->n_files; i++)
        if (g_str_equal(bundle->files[i]->path, bundle->job_path))
            return bundle->files[i];
    return NULL;
}

bool bundle_extract(const Bundle *bundle, const char *folder, GError **error)
{
    g_autofree char *root = g_canonicalize_filename(folder, NULL);
    for (size_t i = 0; i < bundle->n_files; i++) {
        const BundleFile *file = bundle->files[i];
        g_autofree char *path = g_canonicalize_filename(file->path, root);
        if (!g_str_has_prefix(path, root) || path[strlen(root)] != '/')
            return fail(error, "batch.config", "the job's file \"%s\" lies outside its folder", file->path);
        g_autofree char *parent = g_path_get_dirname(path);
        if (g_mkdir_with_parents(parent, 0700) != 0)
            return fail_errno(error, "cannot create the folder \"%s\"", parent);
        g_autoptr(GError) cause = NULL;
        if (!g_file_set_contents_full(path, (const char *)file->content.data, (gssize)file->content.len,
                                      G_FILE_SET_CONTENTS_NONE, file->executable ? 0700 : 0600, &cause))
            return fail(error, "batch.io", "%s", cause->message);
    }
    return true;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)remove(path);
    return 0;
}

void folder_remove(const char *folder)
{
    nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}
