/* commandProcessor. The program gets a whole stride of items at once, so when one of them fails, the answers to the
 * later ones are kept for the engine's next call. */
#include "worker/artifacts/builtin.h"
#include "worker/artifacts/catalog.h"
#include "worker/artifacts/command/dialogue.h"
#include "worker/artifacts/command/protocol.h"

/* Each stride costs a wait for the program. */
enum { LONGEST_STRIDE = 1024 };

/* The answers to some consecutive items of a chunk. */
typedef struct {
    const BatchItem *items;
    const BatchValue *answers;
    size_t count;
    GError *error; /* of the item after them, or NULL */
} Round;

typedef struct {
    Dialogue *dialogue;
    Round kept;
    uint32_t chunk; /* that it belongs to */
} Processor;

static bool round_is_over(const Round *round)
{
    return !round->count && !round->error;
}

static void round_clear(Round *round)
{
    g_clear_error(&round->error);
    round->count = 0;
}

/* Uses up the round's first answer or error. */
static bool round_apply(Round *round, BatchContext *ctx, BatchValue *item)
{
    round->items++;
    if (!round->count) {
        g_autoptr(GError) error = g_steal_pointer(&round->error);
        return builtin_fail(ctx, error);
    }
    round->count--;
    const BatchValue *answer = round->answers++;
    if (!protocol_check(ctx, answer))
        return false;
    *item = *answer;
    return true;
}

static Round ask(Processor *processor, BatchContext *ctx, const BatchItem *items, size_t count)
{
    BatchValue *answers = batch_alloc(ctx, count * sizeof *answers);
    Round round = {.items = items, .answers = answers};
    round.count = dialogue_ask(processor->dialogue, items, count, answers, &round.error);
    return round;
}

static size_t process_items(void *self, BatchContext *ctx, BatchItem *items, size_t count)
{
    Processor *processor = self;
    Round *kept = &processor->kept;
    if (processor->chunk != *batch_chunk_number(ctx))
        round_clear(kept);
    processor->chunk = *batch_chunk_number(ctx);

    size_t done = 0;
    if (!round_is_over(kept) && kept->items != items) {
        /* The item that failed is tried again in place. */
        Round again = ask(processor, ctx, items, 1);
        if (!round_apply(&again, ctx, &items[done++].value))
            return 0;
    }
    for (; done < count; done++) {
        if (round_is_over(kept))
            *kept = ask(processor, ctx, items + done, count - done);
        if (!round_apply(kept, ctx, &items[done].value))
            break;
    }
    return done;
}

static bool settle(void *self, BatchContext *ctx, bool last)
{
    Processor *processor = self;
    g_autoptr(GError) error = NULL;
    return dialogue_settle(processor->dialogue, last, &error) || builtin_fail(ctx, error);
}

static void destroy(void *self)
{
    Processor *processor = self;
    dialogue_free(processor->dialogue);
    round_clear(&processor->kept);
    g_free(processor);
}

static void *create(BatchContext *ctx)
{
    Processor processor = {.dialogue = dialogue_new(ctx)};
    return processor.dialogue ? g_memdup2(&processor, sizeof processor) : NULL;
}

const BatchArtifact command_processor = {
    .size = sizeof(BatchArtifact),
    .name = "commandProcessor",
    .properties = command_processor_properties,
    .create = create,
    .destroy = destroy,
    .processor = &(const BatchProcessor){.process_many = process_items},
    .settle = settle,
    .longest_stride = LONGEST_STRIDE,
};
