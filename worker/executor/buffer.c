#include "worker/executor/buffer.h"

void buffer_empty(Buffer *buffer)
{
    buffer->earlier_attempts = buffer->attempts;
    buffer->count = buffer->attempts = 0;
    buffer->setback = GO_ON;
    buffer->ended = false;
    buffer->added.read_count = buffer->added.write_count = buffer->added.filter_count = 0;
}

static Outcome outcome_of(Remedy remedy)
{
    return remedy == REMEDY_SKIP ? GO_ON : remedy == REMEDY_ROLL_BACK ? ROLL_BACK : FATAL;
}

static size_t call_processor(Instance *processor, BatchItem *items, size_t count)
{
    const BatchProcessor *code = processor->artifact.processor;
    if (code->process_many)
        return code->process_many(processor->self, processor, items, count);
    size_t done = 0;
    while (done < count && (!code->process || code->process(processor->self, processor, &items[done].value)))
        done++;
    return done;
}

static void keep_unfiltered(Buffer *buffer, const BatchItem *items, size_t count)
{
    BatchItem *kept = buffer->items + buffer->count;
    for (const BatchItem *item = items; item < items + count; item++) {
        if (item->value.type == BATCH_NULL)
            buffer->added.filter_count++;
        else if (kept++ != item)
            kept[-1] = *item;
    }
    buffer->count = (size_t)(kept - buffer->items);
}

/* The items lie just past the buffer's end, and those that pass join it. With listeners, there is only one. */
static Outcome process(Buffer *buffer, size_t count)
{
    const Cast *cast = buffer->cast;
    if (!cast->processor) {
        buffer->count += count;
        return GO_ON;
    }
    BatchItem *item = buffer->items + buffer->count, *end = item + count;
    for (const BatchItem *repeated = NULL; item < end;) {
        if (!listeners_notify(&cast->listeners, BATCH_BEFORE_PROCESS, &item->value, NULL))
            return FATAL;
        BatchValue *original = NULL;
        if (listeners_have(&cast->listeners, BATCH_AFTER_PROCESS))
            *(original = ARENA_NEW(&buffer->session->chunk, BatchValue, 1)) = item->value;
        size_t done = call_processor(cast->processor, item, (size_t)(end - item));
        if (done && !listeners_notify(&cast->listeners, BATCH_AFTER_PROCESS, original, &item->value))
            return FATAL;
        keep_unfiltered(buffer, item, done);
        item += done;
        if (item == end)
            break;

        g_autoptr(Fault) fault = raised_take_at(item);
        Outcome outcome = buffer_catch_up(buffer);
        if (outcome != GO_ON)
            return outcome;
        Remedy remedy = remedy_choose(&buffer->remedies, &(Mishap){.operation = OPERATION_PROCESS,
                                                                   .fault = g_steal_pointer(&fault),
                                                                   .items = item,
                                                                   .count = 1,
                                                                   .may_skip = true,
                                                                   .may_repeat = true,
                                                                   .retrying = buffer->retrying || item == repeated});
        if (remedy == REMEDY_REPEAT) {
            repeated = item;
        } else if (remedy == REMEDY_SKIP) {
            item++;
        } else {
            buffer->attempts -= (size_t)(end - item - 1);
            return outcome_of(remedy);
        }
    }
    return GO_ON;
}

/* Reads into the room past the buffer's end, until `wanted` are there or a read gives no item. */
static bool read_ahead(Buffer *buffer, size_t wanted, size_t *got, BatchRead *last)
{
    Instance *reader = buffer->cast->reader;
    const Listeners *listeners = &buffer->cast->listeners;
    const BatchReader *code = reader->artifact.reader;
    BatchItem *first = buffer->items + buffer->count, *item = first, *end = first + wanted;
    BatchRead result = BATCH_READ_ITEM;
    if (!listeners_notify(listeners, BATCH_BEFORE_READ, NULL, NULL))
        return false;
    for (; item < end; item++) {
        if (code->read_many && (item += code->read_many(reader->self, reader, item, (size_t)(end - item))) == end)
            break;
        *item = (BatchItem){0};
        result = code->read(reader->self, reader, item);
        if (result != BATCH_READ_ITEM)
            break;
    }
    *got = (size_t)(item - first);
    *last = result;
    return result > BATCH_READ_END || listeners_notify(listeners, BATCH_AFTER_READ, &first->value, NULL);
}

/* Why a read must follow at once. */
typedef enum { NO_SEQUEL, REPEAT_READ, FINISH_ITEM } Sequel;

static Outcome fill(Buffer *buffer, size_t wanted, Sequel *sequel)
{
    bool repeating = *sequel == REPEAT_READ;
    *sequel = NO_SEQUEL;
    size_t got = 0;
    BatchRead last = BATCH_READ_ITEM;
    if (!read_ahead(buffer, wanted, &got, &last))
        return FATAL;
    buffer->attempts += got;
    buffer->added.read_count += got;
    if (last == BATCH_READ_ITEM || last == BATCH_READ_END) {
        buffer->ended = last == BATCH_READ_END;
        return process(buffer, got);
    }

    /* The items before the bad one go first, as if each had been processed as soon as it was read. */
    BatchItem bad = buffer->items[buffer->count + got];
    g_autoptr(Fault) fault = raised_take_at(&bad);
    Outcome outcome = process(buffer, got);
    if (outcome != GO_ON || (outcome = buffer_catch_up(buffer)) != GO_ON)
        return outcome;
    /* A reader like csvReader has moved past the record, so to call it again would drop that record unseen. */
    bool bad_record = last == BATCH_READ_BAD || last == BATCH_READ_BAD_PART;
    bool consumed = bad_record && buffer->cast->reader->artifact.reader->independent;
    Remedy remedy = remedy_choose(&buffer->remedies, &(Mishap){.operation = OPERATION_READ,
                                                               .fault = g_steal_pointer(&fault),
                                                               .items = &bad,
                                                               .count = 1,
                                                               .may_skip = bad_record,
                                                               .may_repeat = !consumed,
                                                               .retrying = buffer->retrying || repeating});
    if (remedy == REMEDY_REPEAT)
        *sequel = REPEAT_READ;
    else if (remedy == REMEDY_SKIP && last == BATCH_READ_BAD_PART)
        *sequel = FINISH_ITEM;
    buffer->attempts += !*sequel;
    return *sequel ? GO_ON : outcome_of(remedy);
}

Outcome buffer_fill(Buffer *buffer, size_t wanted)
{
    if (buffer->count + wanted > buffer->capacity) {
        buffer->capacity = 2 * (buffer->count + wanted);
        buffer->items = g_renew(BatchItem, buffer->items, buffer->capacity);
    }
    Sequel sequel = NO_SEQUEL;
    Outcome outcome = fill(buffer, wanted, &sequel);
    while (sequel)
        outcome = fill(buffer, 1, &sequel);
    return outcome;
}

static bool settle(Instance *instance, bool last)
{
    return !instance || !instance->artifact.settle || instance->artifact.settle(instance->self, instance, last);
}

Outcome buffer_settle(Buffer *buffer)
{
    if (settle(buffer->cast->processor, buffer->ended) && settle(buffer->cast->writer, buffer->ended))
        return GO_ON;
    Fault *fault = session_take_interruption(buffer->session);
    if (!fault)
        return FATAL;
    message_replace((void **)&buffer->session->last_error, fault);
    return ROLL_BACK;
}

/* One call of the writer, during which it may refuse single items. */
typedef struct {
    Buffer *buffer;
    bool retrying;
    bool *refused; /* for each item; NULL until one is */
    size_t refusals;
    Remedy remedy; /* for the last refusal; REMEDY_SKIP lets the call go on */
} Writing;

static bool refuse(void *data, size_t index)
{
    Writing *writing = data;
    Buffer *buffer = writing->buffer;
    if (index >= buffer->count || writing->remedy != REMEDY_SKIP)
        return false;
    if (!writing->refused)
        writing->refused = memset(ARENA_NEW(&buffer->session->chunk, bool, buffer->count), 0, buffer->count);
    if (writing->refused[index])
        return true;
    const BatchItem *item = &buffer->items[index];
    writing->remedy = remedy_choose(&buffer->remedies, &(Mishap){.operation = OPERATION_WRITE,
                                                                 .fault = raised_take_at(item),
                                                                 .items = item,
                                                                 .count = 1,
                                                                 .may_skip = true,
                                                                 .retrying = writing->retrying});
    writing->refused[index] = writing->remedy == REMEDY_SKIP;
    writing->refusals += writing->refused[index];
    return writing->refused[index];
}

static bool call_writer(Writing *writing)
{
    Buffer *buffer = writing->buffer;
    Session *session = buffer->session;
    Instance *writer = buffer->cast->writer;
    session->refuse = refuse;
    session->refuse_data = writing;
    const BatchWriter *code = writer->artifact.writer;
    bool written = !code->write || code->write(writer->self, writer, buffer->items, buffer->count);
    session->refuse = NULL;
    if (writing->refusals) {
        size_t kept = 0;
        for (size_t i = 0; i < buffer->count; i++)
            if (!writing->refused[i])
                buffer->items[kept++] = buffer->items[i];
        buffer->count = kept;
    }
    return written && writing->remedy == REMEDY_SKIP;
}

static bool notify_of_items(Buffer *buffer, BatchMethod method)
{
    if (!listeners_have(&buffer->cast->listeners, method))
        return true;
    BatchValue list = items_as_list(buffer->session, buffer->items, buffer->count);
    return listeners_notify(&buffer->cast->listeners, method, &list, NULL);
}

Outcome buffer_write(Buffer *buffer)
{
    for (bool retrying = buffer->retrying;; retrying = true) {
        Writing writing = {.buffer = buffer, .retrying = retrying, .remedy = REMEDY_SKIP};
        if (!notify_of_items(buffer, BATCH_BEFORE_WRITE))
            return FATAL;
        if (call_writer(&writing)) {
            buffer->added.write_count = buffer->count;
            return notify_of_items(buffer, BATCH_AFTER_WRITE) ? GO_ON : FATAL;
        }
        if (writing.remedy != REMEDY_SKIP)
            return outcome_of(writing.remedy);
        if (buffer->session->claim_lost)
            return RECLAIM;

        /* A writer that can name bad rows has done so. What is left is no fault of the items, so they are not skipped.
         */
        bool plain = buffer->session->report->writer_kind == WRITER_KIND__PLAIN;
        Remedy remedy = remedy_choose(&buffer->remedies, &(Mishap){.operation = OPERATION_WRITE,
                                                                   .fault = raised_take(),
                                                                   .items = buffer->items,
                                                                   .count = buffer->count,
                                                                   .may_skip = plain,
                                                                   .may_repeat = plain,
                                                                   .retrying = retrying});
        if (remedy != REMEDY_REPEAT)
            return outcome_of(remedy);
    }
}

/* Adds the items that it skips to `refused`, which earlier chunks' skips are in, since its checkpoint knows of none. */
static Outcome write_late(Buffer *buffer, const BatchItem *items, size_t count, BatchBytes checkpoint, size_t *refused)
{
    Session *session = buffer->session;
    Buffer earlier = *buffer;
    earlier.items = memcpy(ARENA_NEW(&session->chunk, BatchItem, count), items, count * sizeof *items);
    earlier.count = count;
    Outcome outcome = buffer_write(&earlier);
    *refused += count - earlier.count;
    session->report->metrics->write_count -= count - earlier.count;
    if (outcome == GO_ON && !committer_commit_late(buffer->committer, checkpoint, *refused))
        outcome = session->claim_lost ? RECLAIM : buffer_commit_failed(&earlier);
    buffer->remedies = earlier.remedies;
    return outcome;
}

Outcome buffer_catch_up(Buffer *buffer)
{
    Instance *writer = buffer->cast->writer;
    for (size_t refused = 0; buffer->setback == GO_ON && writer && writer->artifact.take_back;) {
        const BatchItem *items = NULL;
        BatchBytes checkpoint = {0};
        size_t count = writer->artifact.take_back(writer->self, writer, &items, &checkpoint);
        if (count == 0)
            break;
        buffer->setback = write_late(buffer, items, count, checkpoint, &refused);
    }
    return buffer->setback;
}

Outcome buffer_commit_failed(Buffer *buffer)
{
    return outcome_of(remedy_choose(&buffer->remedies, &(Mishap){.operation = OPERATION_WRITE,
                                                                 .fault = raised_take(),
                                                                 .items = buffer->items,
                                                                 .count = buffer->count,
                                                                 .retrying = buffer->retrying}));
}
