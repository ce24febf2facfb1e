#include "jsl/faults.h"

#include <string.h>

#include "common/collections.h"
#include "common/error.h"
#include "common/limits.h"
#include "common/suggest.h"

enum { MOST_CHOICES_SHOWN = 20, FEW_FAULTS = 50 };

typedef struct {
    char *file, *text;
    int line;
} ListedFault;

static void listed_fault_free(void *data)
{
    ListedFault *fault = data;
    g_free(fault->file);
    g_free(fault->text);
    g_free(fault);
}

static void add(JslFaults *faults, const char *file, int line, char *taken_text)
{
    g_autofree char *text = taken_text;
    if (!faults->listed)
        faults->listed = g_ptr_array_new_with_free_func(listed_fault_free);
    if (faults->listed->len == MAX_LISTED_FAULTS) {
        faults->count++;
        return;
    }
    FOR_EACH (ListedFault, known, faults->listed)
        if (known->line == line && g_str_equal(known->text, text) && g_str_equal(known->file, file))
            return;
    ListedFault fault = {.file = g_strdup(file), .text = g_steal_pointer(&text), .line = line};
    g_ptr_array_add(faults->listed, g_memdup2(&fault, sizeof fault));
    faults->count++;
}

void jsl_fault(JslFaults *faults, int line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add(faults, faults->file, line, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

void jsl_fault_in(JslFaults *faults, const char *file, int line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add(faults, file, line, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

static int by_place(const void *left, const void *right)
{
    const ListedFault *a = *(ListedFault *const *)left, *b = *(ListedFault *const *)right;
    int order = strcmp(a->file, b->file);
    return order ? order : a->line - b->line;
}

bool jsl_faults_none(const JslFaults *faults, GError **error)
{
    if (faults->count == 0)
        return true;
    g_ptr_array_sort(faults->listed, by_place);
    g_autoptr(GString) message = g_string_new(NULL);
    FOR_EACH (ListedFault, fault, faults->listed) {
        g_string_append_printf(message, "%s%s", message->len ? "\n" : "", fault->file);
        if (fault->line)
            g_string_append_printf(message, ":%d", fault->line);
        g_string_append_printf(message, ": %s", fault->text);
    }
    if (faults->count > faults->listed->len)
        g_string_append_printf(message, "\n%s: and %zu more faults", faults->file, faults->count - faults->listed->len);
    return fail(error, "batch.config", "%s", message->str);
}

bool jsl_faults_are_few(const JslFaults *faults)
{
    return faults->count < FEW_FAULTS;
}

void jsl_faults_clear(JslFaults *faults)
{
    g_clear_pointer(&faults->listed, g_ptr_array_unref);
    faults->count = 0;
}

char *jsl_hint_choices(const char *typed, const char *const *choices, const char *intro)
{
    const char *near = suggest(typed, choices);
    if (near)
        return g_strdup_printf("\nhint: Did you mean \"%s\"?", near);
    if (!choices[0])
        return g_strdup("");
    GString *hint = g_string_new(NULL);
    g_string_printf(hint, "\nhint: %s ", intro);
    size_t shown = 0;
    for (; choices[shown] && shown < MOST_CHOICES_SHOWN; shown++)
        g_string_append_printf(hint, "%s\"%s\"", shown == 0 ? "" : choices[shown + 1] ? ", " : " and ", choices[shown]);
    g_string_append(hint, choices[shown] ? " and more." : ".");
    return g_string_free(hint, false);
}
