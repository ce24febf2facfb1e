/* text_cursor.h: the small steps of a parser. A step that fails leaves the cursor where it was. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <string.h>

typedef struct {
    const char *at, *end;
} TextCursor;

static inline bool cursor_done(const TextCursor *cursor)
{
    return cursor->at == cursor->end;
}

/* NUL at the end. */
static inline char cursor_peek(const TextCursor *cursor)
{
    return (char)(cursor_done(cursor) ? 0 : *cursor->at);
}

/* Takes a word, given in lower case, in any letter case. */
static inline bool cursor_take(TextCursor *cursor, const char *word)
{
    const char *at = cursor->at;
    for (; *word; word++, at++)
        if (at == cursor->end || (*at >= 'A' && *at <= 'Z' ? *at - 'A' + 'a' : *at) != *word)
            return false;
    cursor->at = at;
    return true;
}

/* Takes a run of digits, and returns how many. */
static inline size_t cursor_take_digits(TextCursor *cursor)
{
    const char *start = cursor->at;
    while (!cursor_done(cursor) && *cursor->at >= '0' && *cursor->at <= '9')
        cursor->at++;
    return cursor->at - start;
}

/* The same, and gives their number, or a billion if it is more. */
static inline size_t cursor_take_number(TextCursor *cursor, int *number)
{
    size_t count = cursor_take_digits(cursor);
    *number = 0;
    for (const char *digit = cursor->at - count; digit < cursor->at; digit++)
        *number = *number < 100000000 ? *number * 10 + (*digit - '0') : 1000000000;
    return count;
}
