#include "worker/executor/raise.h"

/* A batchlet's stop runs on another thread than its process. */
static _Thread_local Fault *in_flight;

bool raise_fault(Fault *fault)
{
    message_replace((void **)&in_flight, fault);
    return false;
}

bool raise_error(const GError *error)
{
    return raise_fault(fault_from_error(error));
}

bool batch_fail(BatchContext *ctx, const char *error_class, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return raise_fault(fault_new(error_class, "%s", message));
}

Fault *raised_take(void)
{
    return in_flight ? g_steal_pointer(&in_flight)
                     : fault_new("batch.plugin", "an artifact failed without calling batch_fail");
}

Fault *raised_take_at(const BatchItem *item)
{
    Fault *fault = raised_take();
    if (item->raw.data)
        fault->record = g_utf8_make_valid(item->raw.data, (gssize)item->raw.size);
    if (item->file) {
        g_autofree char *cause = fault->message;
        fault->file = g_strdup(item->file);
        fault->line = item->line;
        fault->message = item->line ? g_strdup_printf("%s:%" G_GINT64_FORMAT ": %s", item->file, item->line, cause)
                                    : g_strdup_printf("%s: %s", item->file, cause);
    }
    return fault;
}

void raised_forget(void)
{
    g_clear_pointer(&in_flight, message_free);
}
