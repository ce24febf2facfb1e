#include "worker/executor/checkpoint.h"

#include "common/error.h"
#include "common/limits.h"

#define START_AFRESH "\nhint: To start again from the first item, remove what was written and launch with --new."
#define RECONNECT_SECONDS 0.1

enum { USUAL_PATIENCE = 60000 };

Binary checkpoint_output(const Checkpoint *checkpoint, size_t index)
{
    return checkpoint && index < checkpoint->n_outputs ? checkpoint->outputs[index] : (Binary){0};
}

static bool check_format(uint32_t format)
{
    return format == CHECKPOINT_FORMAT ||
           batch_fail(NULL, "batch.config", "the step's checkpoint has format %u, and this release reads format %d",
                      format, CHECKPOINT_FORMAT);
}

bool checkpoint_check_format(const Checkpoint *checkpoint)
{
    return !checkpoint || check_format(checkpoint->format);
}

static bool read_row(Instance *writer, BatchBytes row, const Share *share, Checkpoint **stored)
{
    uint32_t format = message_format(row.data, row.size);
    if (format && !check_format(format))
        return false;
    g_autoptr(Checkpoint) checkpoint = format ? message_unpack(&checkpoint__descriptor, row.data, row.size) : NULL;
    if (!checkpoint)
        return batch_fail(writer, "batch.io", "the checkpoint in the target of %s is damaged" START_AFRESH,
                          writer->ref);
    if (checkpoint->plan_hash != share->plan_hash)
        return batch_fail(writer, "batch.config",
                          "the target of %s holds rows of this step from another partition plan" START_AFRESH,
                          writer->ref);
    *stored = g_steal_pointer(&checkpoint);
    return true;
}

bool batch_check_sibling(BatchContext *ctx, BatchBytes checkpoint)
{
    /* A seal has no share of its own, and writes nothing. */
    g_autoptr(Checkpoint) sibling = NULL;
    return !ctx->session->share || checkpoint.size == 0 || read_row(ctx, checkpoint, ctx->session->share, &sibling);
}

void batch_claim_patience(BatchContext *ctx, double seconds)
{
    ctx->claim_patience = MAX((Millis)(seconds * 1000), 1);
}

/* A target that was never there is most likely a wrong address, which nobody should have to wait for. */
static bool is_worth_waiting_out(const Fault *fault, bool was_there)
{
    return error_class_match(was_there ? "batch.transient" : "batch.transient.unavailable", fault->error_class) >= 0 &&
           !g_str_equal(fault->error_class, "batch.transient.lock");
}

static bool claim_patiently(Instance *writer, bool was_there, BatchBytes *row)
{
    Millis deadline = clock_monotonic() + (writer->claim_patience ? writer->claim_patience : USUAL_PATIENCE);
    for (bool first = true; !writer->artifact.transactional->claim(writer->self, writer, row); first = false) {
        Fault *fault = raised_take();
        writer->has_reached_target |= writer->session->claim_lost;
        writer->session->claim_lost = false;
        bool again =
            is_worth_waiting_out(fault, was_there || writer->has_reached_target) && clock_monotonic() < deadline;
        if (again && first)
            batch_log(writer, "%s; trying again", fault->message);
        raise_fault(fault);
        /* A connection that broke while it was idle needs no wait, and so a stop does not keep us from replacing it. */
        if (!again || (!first && !uplink_sleep(writer->session->uplink, RECONNECT_SECONDS)))
            return false;
        raised_forget();
    }
    writer->has_reached_target = true;
    return true;
}

bool checkpoint_claim(Instance *writer, const Share *share, bool was_there, Checkpoint **stored)
{
    BatchBytes row = {0};
    if (!claim_patiently(writer, was_there, &row))
        return false;
    if (row.size == 0)
        return !share->checkpoint ||
               batch_fail(writer, "batch.config",
                          "chunks of this step were committed, but the target of %s has no checkpoint of them: it is "
                          "another database, or its table batch_checkpoint was emptied" START_AFRESH,
                          writer->ref);
    return read_row(writer, row, share, stored);
}
