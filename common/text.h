/* text.h: helpers for the inner loops that read and write text. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define UTF8_BOM "\xEF\xBB\xBF"

/* The size of the byte order mark that the text begins with, or 0. */
static inline size_t text_bom_size(const char *data, size_t size)
{
    return size >= strlen(UTF8_BOM) && memcmp(data, UTF8_BOM, strlen(UTF8_BOM)) == 0 ? strlen(UTF8_BOM) : 0;
}

/* Makes room after the text, and returns its end. The caller then sets the length. */
static inline char *text_reserve(GString *text, size_t room)
{
    size_t length = text->len;
    if (G_UNLIKELY(length + room >= text->allocated_len))
        g_string_set_size(text, length + room)->len = length;
    return text->str + length;
}

/* GLib stops at a NUL, which is a character like any other here. */
static inline bool text_is_utf8(const char *data, size_t size)
{
    const char *end = data + size;
    while (!g_utf8_validate_len(data, (size_t)(end - data), &data))
        if (*data++ != '\0')
            return false;
    return true;
}

static inline bool text_is_ascii(const char *data, size_t size)
{
    uint64_t all = 0, word;
    for (; size >= sizeof word; data += sizeof word, size -= sizeof word) {
        memcpy(&word, data, sizeof word);
        all |= word;
    }
    while (size > 0)
        all |= (uint8_t)data[--size];
    return !(all & UINT64_C(0x8080808080808080));
}
