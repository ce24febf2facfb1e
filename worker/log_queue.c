#include "worker/log_queue.h"

#include "common/limits.h"

static uint64_t oldest(const LogQueue *queue)
{
    return queue->last_number + 1 - queue->batches.length;
}

void log_queue_forget(LogQueue *queue, uint64_t number)
{
    while (queue->batches.length && oldest(queue) <= number) {
        LogBatch *batch = g_queue_pop_head(&queue->batches);
        queue->size -= protobuf_c_message_get_packed_size(&batch->base);
        message_free(batch);
    }
}

static void offer(const LogQueue *queue, const GList *from, size_t count, FromWorker *message, Arena *arena)
{
    message->oldest_log = oldest(queue);
    message->log = ARENA_NEW(arena, LogBatch *, count);
    for (const GList *link = from; link; link = link->next)
        message->log[message->n_log++] = link->data;
}

void log_queue_add(LogQueue *queue, LogBatch *batch, FromWorker *message, Arena *arena)
{
    while (queue->size > MAX_UNSAVED_LOG_SIZE)
        log_queue_forget(queue, oldest(queue));
    batch->number = ++queue->last_number;
    queue->size += protobuf_c_message_get_packed_size(&batch->base);
    g_queue_push_tail(&queue->batches, batch);
    offer(queue, queue->batches.tail, 1, message, arena);
}

void log_queue_repeat(const LogQueue *queue, FromWorker *message, Arena *arena)
{
    offer(queue, queue->batches.head, queue->batches.length, message, arena);
}
