#include "coordinator/parcels.h"

#include <string.h>

#include "common/limits.h"

/* MessagePack's marks for a list and a string, each with a length of 32 bits. */
enum { LIST = 0xDD, STRING = 0xDB, HEAD_SIZE = 5 };

static void set_head(uint8_t *head, uint8_t mark, size_t length)
{
    head[0] = mark;
    memcpy(head + 1, &(uint32_t){GUINT32_TO_BE((uint32_t)length)}, sizeof(uint32_t));
}

static void add_head(GByteArray *parcel, uint8_t mark, size_t length)
{
    uint8_t head[HEAD_SIZE];
    set_head(head, mark, length);
    g_byte_array_append(parcel, head, sizeof head);
}

/* Returns the index of the next command. */
static guint add_command(GByteArray *parcel, const Words *commands, guint at)
{
    guint count = (guint)g_ascii_strtoull(g_bytes_get_data(commands->pdata[at], NULL), NULL, 10);
    add_head(parcel, LIST, count);
    for (guint i = 1; i <= count; i++) {
        size_t size = 0;
        const uint8_t *word = g_bytes_get_data(commands->pdata[at + i], &size);
        add_head(parcel, STRING, size);
        g_byte_array_append(parcel, word, (guint)size);
    }
    return at + count + 1;
}

void parcels_add(Words *words, const Words *commands)
{
    for (guint at = 0; at < commands->len;) {
        GByteArray *parcel = g_byte_array_set_size(g_byte_array_new(), HEAD_SIZE);
        size_t count = 0;
        for (; at < commands->len && parcel->len < MEBIBYTE; count++)
            at = add_command(parcel, commands, at);
        set_head(parcel->data, LIST, count);
        words_add_bytes(words, g_byte_array_free_to_bytes(parcel));
    }
}
