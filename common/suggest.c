#include "common/suggest.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

static bool same(char a, char b)
{
    return g_ascii_tolower(a) == g_ascii_tolower(b);
}

/* Whether that many insertions, deletions, changes or swaps turn one into the other. */
static bool within(const char *a, const char *b, int edits)
{
    while (*a && same(*a, *b))
        a++, b++;
    if (!*a || !*b)
        return strlen(a) + strlen(b) <= (size_t)edits;
    if (edits-- == 0)
        return false;
    return within(a + 1, b, edits) || within(a, b + 1, edits) || within(a + 1, b + 1, edits) ||
           (same(a[0], b[1]) && same(a[1], b[0]) && within(a + 2, b + 2, edits));
}

const char *suggest(const char *typed, const char *const *choices)
{
    int most = strlen(typed) < 5 ? 1 : 2;
    for (int edits = 0; edits <= most; edits++)
        for (const char *const *choice = choices; *choice; choice++)
            if (ABS((ptrdiff_t)strlen(typed) - (ptrdiff_t)strlen(*choice)) <= edits && within(typed, *choice, edits))
                return *choice;
    return NULL;
}
