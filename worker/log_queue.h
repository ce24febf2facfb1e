/* log_queue.h: the jobs' log lines, from when they are printed until the coordinator has saved them. */
#pragma once
#include "common/message.h"

typedef struct {
    GQueue batches;
    uint64_t last_number;
    size_t size;
} LogQueue;

/* Takes the batch, numbers it, and puts it in the message, which lends. Past MAX_UNSAVED_LOG_SIZE the oldest go. */
void log_queue_add(LogQueue *queue, LogBatch *batch, FromWorker *message, Arena *arena);

/* Puts all of them in a heartbeat. */
void log_queue_repeat(const LogQueue *queue, FromWorker *message, Arena *arena);

/* Drops the batches up to and including that one. */
void log_queue_forget(LogQueue *queue, uint64_t number);
