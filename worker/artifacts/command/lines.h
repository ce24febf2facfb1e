/* lines.h: the lines that come from a pipe. */
#pragma once
#include <glib.h>

#include "common/value_type.h"

typedef struct {
    int fd; /* -1 once the pipe has ended */
    GString *buffer;
    int64_t total;   /* bytes that have come */
    size_t taken;    /* bytes of the buffer that have been given out */
    size_t searched; /* and those after them that hold no line end */
} Lines;

/* Takes the descriptor. */
void lines_init(Lines *lines, int fd);
void lines_clear(Lines *lines);

/* Reads once, which blocks unless the pipe is ready. It ends the life of the lines given so far. */
void lines_fill(Lines *lines);

/* Gives the next whole line without its line end, if there is one. */
bool lines_next(Lines *lines, BatchBytes *line);

/* Gives all that is left, such as a last line with no line end, if there is any. */
bool lines_rest(Lines *lines, BatchBytes *line);

static inline size_t lines_waiting(const Lines *lines)
{
    return lines->buffer->len - lines->taken;
}
