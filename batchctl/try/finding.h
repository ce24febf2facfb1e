/* finding.h: what trying one step has found, and how that is printed. */
#pragma once
#include "common/message.h"
#include "common/value.h"

typedef enum { VERDICT_TRIED, VERDICT_NOT_TRIED, VERDICT_FAILED } Verdict;

/* It lends, and all its text is masked. */
typedef struct {
    const char *step_name;
    Verdict verdict;
    BatchValue items;   /* a list */
    const Trial *trial; /* NULL if nothing was run */
    const Fault *error; /* or NULL */
    GPtrArray *notes;   /* sentences */
    char **log;
} Finding;

/* All but an error that would fail the step, which belongs on stderr. */
void finding_print(const Finding *finding);

/* The value is a copy. */
BatchValue finding_view(Arena *arena, const Finding *finding);
