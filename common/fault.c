#include "common/fault.h"

#include <string.h>

#include "common/mask.h"

enum { LONGEST_REJECT_TEXT = 1000 };

static void conceal(char **text, const Inputs *inputs, size_t most)
{
    mask_field(text, inputs);
    if (*text && strlen(*text) > most) {
        g_autofree char *whole = *text;
        const char *end = g_utf8_find_prev_char(whole, whole + most);
        *text = g_strdup_printf("%.*s...", (int)(end ? end - whole : 0), whole);
    }
}

void fault_conceal(Fault *fault, const Inputs *inputs, size_t most)
{
    conceal(&fault->message, inputs, most);
    conceal(&fault->file, inputs, most);
    conceal(&fault->record, inputs, most);
}

Fault *fault_as_reject(const Fault *fault, const Inputs *inputs)
{
    Fault *reject = message_copy(fault);
    fault_conceal(reject, inputs, LONGEST_REJECT_TEXT);
    return reject;
}

void faults_push(Fault ***faults, size_t *count, Fault *taken, size_t most)
{
    if (*count < most) {
        *faults = repeated_grow(*faults, (*count)++, sizeof(Fault *));
    } else {
        message_free((*faults)[0]);
        memmove(*faults, *faults + 1, (*count - 1) * sizeof(Fault *));
    }
    (*faults)[*count - 1] = taken;
}
