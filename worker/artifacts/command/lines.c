#include "worker/artifacts/command/lines.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum { BLOCK_SIZE = 64 * 1024 };

void lines_init(Lines *lines, int fd)
{
    *lines = (Lines){.fd = fd, .buffer = g_string_new(NULL)};
}

static void close_pipe(Lines *lines)
{
    if (lines->fd >= 0)
        close(lines->fd);
    lines->fd = -1;
}

void lines_clear(Lines *lines)
{
    close_pipe(lines);
    g_string_free(lines->buffer, true);
}

void lines_fill(Lines *lines)
{
    GString *buffer = g_string_erase(lines->buffer, 0, (gssize)lines->taken);
    size_t kept = buffer->len;
    lines->taken = 0;
    g_string_set_size(buffer, kept + BLOCK_SIZE);
    ssize_t got = read(lines->fd, buffer->str + kept, BLOCK_SIZE);
    if (got == 0 || (got < 0 && errno != EINTR))
        close_pipe(lines);
    lines->total += MAX(got, 0);
    g_string_truncate(buffer, kept + (size_t)MAX(got, 0));
}

static void take(Lines *lines, size_t size, size_t ending, BatchBytes *line)
{
    const char *start = lines->buffer->str + lines->taken;
    *line = (BatchBytes){start, size - (size && start[size - 1] == '\r')};
    lines->taken += size + ending;
    lines->searched = 0;
}

bool lines_next(Lines *lines, BatchBytes *line)
{
    const char *start = lines->buffer->str + lines->taken;
    const char *end = memchr(start + lines->searched, '\n', lines_waiting(lines) - lines->searched);
    if (end)
        take(lines, (size_t)(end - start), 1, line);
    else
        lines->searched = lines_waiting(lines);
    return end != NULL;
}

bool lines_rest(Lines *lines, BatchBytes *line)
{
    size_t size = lines_waiting(lines);
    take(lines, size, 0, line);
    return size > 0;
}
