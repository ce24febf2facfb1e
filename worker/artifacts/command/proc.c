#include "worker/artifacts/command/proc.h"

#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <unistd.h>

/* g_file_get_contents() would cost several times as much, and this is done for every chunk. */
bool proc_read(pid_t pid, pid_t thread, const char *name, ProcFile *file)
{
    char path[64];
    if (thread == PROC_WHOLE)
        g_snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    else
        g_snprintf(path, sizeof path, "/proc/%d/task/%d/%s", pid, thread, name);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t got = fd < 0 ? -1 : read(fd, file->text, sizeof file->text - 1);
    if (fd >= 0)
        close(fd);
    file->text[MAX(got, 0)] = '\0';
    return got > 0;
}

int64_t proc_number(const ProcFile *file, const char *label)
{
    const char *found = strstr(file->text, label);
    return found ? g_ascii_strtoll(found + strlen(label), NULL, 0) : 0;
}
