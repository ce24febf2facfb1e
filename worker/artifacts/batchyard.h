/* batchyard.h: all that an artifact written in C sees of the engine.
 *
 * A plugin is a shared library that defines batch_plugin_v1(). The built-in artifacts use the same tables.
 * A function that returns false, or NULL from create, has called batch_fail() first. */
#ifndef BATCHYARD_H
#define BATCHYARD_H

#include "common/value_type.h"

#if defined(__GNUC__)
#define BATCH_PRINTF(text, first) __attribute__((format(printf, text, first)))
#else
#define BATCH_PRINTF(text, first)
#endif

/* One for each artifact instance, for as long as it lives. */
typedef struct BatchContext BatchContext;

/* Errors, the log and memory */

/* Raises an error of that dotted class. Always returns false. */
bool batch_fail(BatchContext *ctx, const char *error_class, const char *format, ...) BATCH_PRINTF(3, 4);

/* Withdraws the error that a failed call has just raised, and gives its class and message, in chunk memory. */
void batch_catch(BatchContext *ctx, const char **error_class, const char **message);

/* Adds a line to the job's log. */
void batch_log(BatchContext *ctx, const char *format, ...) BATCH_PRINTF(2, 3);

/* Memory that lasts until the chunk ends; outside chunks, at least until the call returns to the engine. */
void *batch_alloc(BatchContext *ctx, size_t size);

/* For a long call: batch_rewind() frees what was allocated since the last batch_mark(), made in the same call. */
void batch_mark(BatchContext *ctx);
void batch_rewind(BatchContext *ctx);

/* A counter of the whole process, which advances whenever that memory is reused. */
const uint32_t *batch_chunk_number(BatchContext *ctx);

/* An item keeps its place in the input through the processor, so that an error can name it. */
typedef struct {
    BatchValue value;
    const char *file; /* or NULL */
    int64_t line;     /* from 1, or 0 */
    BatchBytes raw;
} BatchItem;

/* Makes `record` a record in chunk memory, and returns its values, which the caller must all set. */
BatchValue *batch_record(BatchContext *ctx, const BatchSchema *schema, BatchValue *record);

/* The same for each item's value. Each record's values follow the last one's, after its `spare` slots. */
BatchValue *batch_records(BatchContext *ctx, const BatchSchema *schema, BatchItem *items, size_t count);

/* Lengthens a record to `wider`, which is its schema with one more name, and returns the new field, which is null. */
BatchValue *batch_record_extend(BatchContext *ctx, BatchValue *record, const BatchSchema *wider);

/* Whether the step has been asked to stop. Any thread may ask. */
bool batch_stopping(BatchContext *ctx);

/* The class to raise from a call that gave up because of a stop. The chunk rolls back, and the step is STOPPED. */
#define BATCH_INTERRUPTED "batch.interrupted"

/* Sleeps, and returns false early if the step is asked to stop. */
bool batch_sleep(BatchContext *ctx, double seconds);

/* Tells operators how much of this partition's input is read, from 0 to 1. */
void batch_progress(BatchContext *ctx, double fraction);

/* Decimals and text */

/* Reads `text` as a value of that scalar type; dates as ISO 8601. Fails with batch.data.value. */
bool batch_parse(BatchContext *ctx, BatchType type, BatchBytes text, BatchValue *value);

/* The value as a file would hold it, in chunk memory. Null is empty; lists, maps and records are JSON. */
BatchBytes batch_format(BatchContext *ctx, const BatchValue *value);

typedef enum { BATCH_HALF_EVEN, BATCH_HALF_UP, BATCH_DOWN } BatchRounding;

/* Exact arithmetic on decimals and integers. `operation` is '+', '-' or '*'. An overflow is batch.data.value. */
bool batch_calculate(BatchContext *ctx, const BatchValue *left, char operation, const BatchValue *right,
                     BatchValue *result);
bool batch_round(BatchContext *ctx, const BatchValue *decimal, int places, BatchRounding rounding, BatchValue *result);

/* Properties */

typedef enum {
    BATCH_PROPERTY_TEXT,
    BATCH_PROPERTY_PATH,  /* refused if an expression with no default came out empty in it */
    BATCH_PROPERTY_BOOL,  /* true or false, in any letter case */
    BATCH_PROPERTY_COUNT, /* a whole number, not negative */
} BatchPropertyType;

/* A row of an artifact's table of properties, which ends with a row of zeros. */
typedef struct {
    const char *name; /* one that ends in ".*" stands for all with that prefix */
    BatchPropertyType type;
    bool required;
    const char *fallback; /* the default, or NULL */
    const char *summary;
} BatchProperty;

/* The artifact's own property, substituted; else its table's default; else NULL. Lasts as long as the context. */
const char *batch_property(BatchContext *ctx, const char *name);
bool batch_property_bool(BatchContext *ctx, const char *name);
int64_t batch_property_count(BatchContext *ctx, const char *name, int64_t absent);

/* Where the pieces of a property's text came from, so that data is never taken for syntax. */
typedef enum { BATCH_SPAN_LITERAL, BATCH_SPAN_DATA, BATCH_SPAN_SECRET } BatchSpanKind;
typedef struct {
    BatchSpanKind kind;
    BatchBytes text;
} BatchSpan;

/* Returns how many spans there are. They are in chunk memory. */
size_t batch_property_spans(BatchContext *ctx, const char *name, const BatchSpan **spans);

/* Whether the property uses partitionPlan, and so may differ between partitions. */
bool batch_property_varies(BatchContext *ctx, const char *name);

/* The folder that holds the files which travelled with the job. */
const char *batch_job_files(BatchContext *ctx);

/* The job and step contexts */

typedef enum {
    BATCH_OWN_PROPERTIES, /* this and the other sets of properties and parameters are maps of text */
    BATCH_JOB_NAME,
    BATCH_JOB_INSTANCE_ID,
    BATCH_JOB_EXECUTION_ID,
    BATCH_JOB_PARAMETERS,
    BATCH_JOB_PROPERTIES,
    BATCH_JOB_BATCH_STATUS,
    BATCH_JOB_ERROR,       /* null, or a map with class and message, and perhaps file, line and record */
    BATCH_JOB_EXIT_STATUS, /* assignable, as is all transient and persistent data */
    BATCH_JOB_TRANSIENT,
    BATCH_JOB_PERSISTENT, /* a map; read-only in a partition */
    BATCH_STEP_NAME,      /* null where there is no step */
    BATCH_STEP_EXECUTION_ID,
    BATCH_STEP_PARTITION,
    BATCH_STEP_PROPERTIES,
    BATCH_STEP_BATCH_STATUS,
    BATCH_STEP_METRICS,
    BATCH_STEP_TOTALS,
    BATCH_STEP_ERROR,
    BATCH_STEP_EXIT_STATUS, /* assignable */
    BATCH_STEP_TRANSIENT,
    BATCH_STEP_PERSISTENT,
    BATCH_JOB_PLAIN_PARAMETERS, /* those that are not secret */
} BatchField;

/* The value is lent until the chunk ends or the field is set. */
bool batch_get(BatchContext *ctx, BatchField field, BatchValue *value);

/* Copies the value. An exit status is text or null. */
bool batch_set(BatchContext *ctx, BatchField field, const BatchValue *value);

/* For the binding of a language whose data changes in place. After batch_hold(), the engine calls `fetch` whenever it
 * needs the field. batch_holds() turns false when anything else sets the field, and when the task ends. */
typedef bool (*BatchFetch)(BatchContext *ctx, BatchField field, BatchValue *value);
bool batch_hold(BatchContext *ctx, BatchField field, BatchFetch fetch);
bool batch_holds(BatchContext *ctx, BatchField field, BatchFetch fetch);

/* For a reader's create: makes this map of numbers step.totals. The reader keeps it current, in place, and restores it
 * on open. The engine stores it with each checkpoint, and adds up those of all partitions. */
void batch_keep_totals(BatchContext *ctx, const BatchValue *totals);

/* What an artifact reads and writes */

typedef enum {
    BATCH_SOURCE,       /* what it reads, or how; a file by its absolute path */
    BATCH_TARGET,       /* what it writes, or how */
    BATCH_OUTPUT_FILE,  /* a target, by absolute path, that no other running step may have, nor this step read */
    BATCH_LOCAL_TARGET, /* a target that only one host may open */
} BatchDeclared;

/* For create. All attempts of a step must declare the same value under a property's name, or the step fails before it
 * writes. So must a restart, once anything is committed. */
void batch_declare(BatchContext *ctx, BatchDeclared kind, const char *property, const char *value);

/* Names for what a writer keeps beside its data. */
typedef struct {
    const char *step_key; /* hex digits; the same in every execution of this instance's step */
    uint64_t generation;  /* new at each deliberate fresh start of the step */
    uint32_t partition;   /* 0 if the step is not partitioned */
    uint64_t id;          /* random, for each run of a partition */
    bool has_written;     /* an earlier execution of this generation committed items, in any partition */
} BatchAttempt;

const BatchAttempt *batch_attempt(BatchContext *ctx);

/* Asks the coordinator whether this attempt still stands. If not, clean up and return false. */
bool batch_confirm(BatchContext *ctx);

/* Readers, processors and writers */

typedef enum {
    BATCH_READ_ITEM,
    BATCH_READ_END,
    BATCH_READ_BAD,      /* an error, and the record is consumed: it may be skipped */
    BATCH_READ_FAILED,   /* an error that no rule may skip */
    BATCH_READ_BAD_PART, /* as BAD, in the middle of an item: if it is skipped, read is called again at once */
} BatchRead;

/* A part of a reader's input. The values mean something only to that reader. */
typedef struct {
    BatchValue range;
    BatchValue position; /* the last one committed, or null */
    bool completed;
} BatchShare;

typedef struct {
    size_t wanted; /* 0: the reader chooses, from the input's size and `slots` */
    size_t slots;
    /* On a restart these come filled in. The reader checks that the input still holds what they consumed, and may
     * change their ranges but not their count. Otherwise it sets both: at least one share, in chunk memory. */
    BatchShare *shares;
    size_t count;
} BatchSplit;

/* Positions and ranges are never NULL pointers; a null value means the start, and the whole input.
 * The engine copies a position at once. A rollback calls close, then open again. */
typedef struct {
    bool (*open)(void *self, BatchContext *ctx, const BatchValue *range, const BatchValue *position);
    /* The item comes zeroed. Set its place on an error too, and the engine puts that before the message.
     * What items point to must last until close, or the first read after the next call of position. */
    BatchRead (*read)(void *self, BatchContext *ctx, BatchItem *item);
    bool (*position)(void *self, BatchContext *ctx, BatchValue *position);
    bool (*close)(void *self, BatchContext *ctx);
    bool (*split)(void *self, BatchContext *ctx, BatchSplit *split); /* for autoMapper; called without open */
    /* No other artifact can tell when it reads, so the engine may read several items before it processes them. */
    bool independent;
    /* Optional, if it is independent. Reads up to `count` items, which do not come zeroed, and returns how many. It
     * leaves the end and every error to read, which is called next if this gives fewer. */
    size_t (*read_many)(void *self, BatchContext *ctx, BatchItem *items, size_t count);
} BatchReader;

typedef struct {
    /* Changes or replaces the item. Making it null filters it out. */
    bool (*process)(void *self, BatchContext *ctx, BatchValue *item);
    /* In place of process: does the items in order, and returns how many it did before an error. */
    size_t (*process_many)(void *self, BatchContext *ctx, BatchItem *items, size_t count);
} BatchProcessor;

/* A listener with staged output has one of these too, with no write. */
typedef struct {
    bool (*open)(void *self, BatchContext *ctx, const BatchValue *position);
    bool (*write)(void *self, BatchContext *ctx, const BatchItem *items, size_t count);
    bool (*position)(void *self, BatchContext *ctx, BatchValue *position);
    bool (*close)(void *self, BatchContext *ctx);
} BatchWriter;

/* For write, after batch_fail() has described what is wrong with items[index]. If it returns true the item is
 * skipped: leave it out and go on. If not, return false. */
bool batch_refuse(BatchContext *ctx, size_t index);

/* Returns once every earlier chunk is committed, and lets no later commit overlap its next chunk. See self_contained.
 * If it fails, so must its caller. */
bool batch_catch_up(BatchContext *ctx);

/* For a transactional writer that fails because its connection broke or another attempt took its row: call it beside
 * batch_fail(). The engine claims again and resumes from the row, a few times, before it treats this as an error. */
void batch_claim_lost(BatchContext *ctx);

/* For a transactional writer's create: how long the engine goes on trying a claim that fails with batch.transient. It
 * is 60 seconds otherwise. Until a claim has succeeded or called batch_claim_lost(), the engine waits only after
 * batch.transient.unavailable. A claim that fails with batch.transient.lock has done its own waiting. */
void batch_claim_patience(BatchContext *ctx, double seconds);

/* For a claim that finds its own row empty: pass what any other partition's row of this step and generation holds.
 * Fails if that was written under another plan, whose rows this partition might write again. */
bool batch_check_sibling(BatchContext *ctx, BatchBytes checkpoint);

typedef struct {
    BatchBytes checkpoint;
    bool durable;    /* must survive a power cut, and so must all before it */
    bool last;       /* the partition's input has ended */
    bool deferrable; /* see take_back, in BatchArtifact */
} BatchCommit;

typedef enum { BATCH_COMMITTED, BATCH_COMMIT_FAILED, BATCH_COMMIT_DECLINED } BatchCommitted;

/* A writer whose target stores the checkpoint, in one transaction with the rows. Calls come in the order: claim, open,
 * (write, position, commit)..., close, and after a failure rollback. The connection lasts from claim to destroy. */
typedef struct {
    /* Durably takes the row of batch_attempt(), so that no earlier attempt can commit, and gives the checkpoint that it
     * holds, in chunk memory; empty if none. */
    bool (*claim)(void *self, BatchContext *ctx, BatchBytes *checkpoint);
    /* Succeeds only if the row is still as this attempt left it. */
    bool (*commit)(void *self, BatchContext *ctx, const BatchCommit *commit);
    void (*rollback)(void *self, BatchContext *ctx);
    /* Optional, for a writer with no position: write and commit in one round trip. It declines, having changed
     * nothing, if any item is bad; the engine then calls write and commit. */
    BatchCommitted (*write_and_commit)(void *self, BatchContext *ctx, const BatchItem *items, size_t count,
                                       const BatchCommit *commit);
} BatchTransactional;

typedef struct {
    BatchValue position;
    bool settled; /* every attempt that wrote it has ended */
    bool damaged; /* publish sets this, and fails, to have the partition computed again */
} BatchPiece;

/* An output that grows out of sight, and appears when the step completes. Only sync is called between open and close.
 * What is written after the last committed position must never be published. */
typedef struct {
    /* Makes durable all that the positions so far name. Cheap when nothing is new. */
    bool (*sync)(void *self, BatchContext *ctx);
    /* Joins the pieces, in order. Safe to repeat. Calls batch_confirm() once seal could undo its work. */
    bool (*publish)(void *self, BatchContext *ctx, BatchPiece *pieces, size_t count);
    /* Makes sure that no earlier call of publish, frozen somewhere, can still take effect. */
    bool (*seal)(void *self, BatchContext *ctx);
    /* Removes all that any attempt has staged under the step's key. */
    bool (*discard)(void *self, BatchContext *ctx);
    /* Optional. Under autoMapper, before a writer's first open at a null position: the last position of the partition
     * before this one, which is settled. The writer may go on from it, and so spare publish some copying. */
    bool (*follow)(void *self, BatchContext *ctx, const BatchValue *position);
} BatchStaged;

/* All other roles */

/* The methods, with their arguments and results. An error is a map, as in BATCH_JOB_ERROR; items are a list. */
typedef enum {
    BATCH_PROCESS,                /* of a batchlet -> exit status */
    BATCH_STOP,                   /* called on another thread, while BATCH_PROCESS runs */
    BATCH_DECIDE,                 /* steps -> exit status */
    BATCH_VALIDATE,               /* parameters */
    BATCH_MAP_PARTITIONS,         /* -> a map with partitions, threads, override and properties */
    BATCH_COLLECT_PARTITION_DATA, /* -> data */
    BATCH_ANALYZE_COLLECTOR_DATA, /* data */
    BATCH_ANALYZE_STATUS,         /* batch status, exit status */
    BATCH_BEGIN_PARTITIONED_STEP,
    BATCH_BEFORE_PARTITIONED_STEP_COMPLETION,
    BATCH_ROLLBACK_PARTITIONED_STEP,
    BATCH_AFTER_PARTITIONED_STEP_COMPLETION, /* "COMMIT" or "ROLLBACK" */
    BATCH_CHECKPOINT_TIMEOUT,                /* -> seconds */
    BATCH_BEGIN_CHECKPOINT,
    BATCH_IS_READY_TO_CHECKPOINT, /* -> bool */
    BATCH_END_CHECKPOINT,
    BATCH_BEFORE_JOB,
    BATCH_AFTER_JOB,
    BATCH_BEFORE_STEP,
    BATCH_AFTER_STEP,
    BATCH_BEFORE_CHUNK,
    BATCH_AFTER_CHUNK,
    BATCH_ON_ERROR, /* error */
    BATCH_BEFORE_READ,
    BATCH_AFTER_READ,                 /* item */
    BATCH_ON_READ_ERROR,              /* error */
    BATCH_BEFORE_PROCESS,             /* item */
    BATCH_AFTER_PROCESS,              /* item, result */
    BATCH_ON_PROCESS_ERROR,           /* item, error */
    BATCH_BEFORE_WRITE,               /* items */
    BATCH_AFTER_WRITE,                /* items */
    BATCH_ON_WRITE_ERROR,             /* items, error */
    BATCH_ON_SKIP_READ_ITEM,          /* error */
    BATCH_ON_SKIP_PROCESS_ITEM,       /* item, error */
    BATCH_ON_SKIP_WRITE_ITEM,         /* items, error */
    BATCH_ON_RETRY_READ_EXCEPTION,    /* error */
    BATCH_ON_RETRY_PROCESS_EXCEPTION, /* item, error */
    BATCH_ON_RETRY_WRITE_EXCEPTION,   /* items, error */
    BATCH_METHOD_COUNT,
    BATCH_METHOD_ROOM = 64, /* so that a new method leaves the ABI as it is */
} BatchMethod;

/* The name that a Lua script gives it, such as "beforeJob". */
const char *batch_method_name(BatchMethod method);

typedef struct {
    BatchMethod method;
    size_t count;
    BatchValue *arguments[2];
    /* In the error, skip and retry calls about items: the items concerned, with their places. */
    const BatchItem *items;
    size_t item_count;
    BatchValue result; /* comes null */
} BatchCall;

typedef bool (*BatchHandler)(void *self, BatchContext *ctx, BatchCall *call);

/* An artifact. Leave out what it does not need; a missing function does nothing. */
typedef struct {
    size_t size; /* sizeof(BatchArtifact) as compiled; members added later count as absent */
    const char *name;
    /* With a table, other properties are refused, and those of <chunk> are not inherited. */
    const BatchProperty *properties;
    /* Reads properties and declares; it opens nothing, since it is also called to split, publish and discard. */
    void *(*create)(BatchContext *ctx);
    void (*destroy)(void *self);
    const BatchReader *reader;
    const BatchProcessor *processor;
    const BatchWriter *writer;
    /* At most one of these two. A writer with neither is plain: each chunk waits until the coordinator has saved it. */
    const BatchTransactional *transactional;
    const BatchStaged *staged;
    BatchHandler methods[BATCH_METHOD_ROOM];
    /* Of a batchlet: running it again does no harm, so a lost worker need not fail its step. */
    bool repeatable;
    /* Of a processor or writer: called when a chunk's items are processed, before they are written. `last` says that
     * the input has ended. An error ends the step, whatever the rules say. */
    bool (*settle)(void *self, BatchContext *ctx, bool last);
    /* With this, write_and_commit may answer BATCH_COMMITTED for a deferrable commit that is still under way. If that
     * fails, it declines until this has given back every chunk that is not committed: one at each call, which waits,
     * and then no items. The engine passes each to write and commit, so no item is processed twice. Claim and rollback
     * drop them. */
    size_t (*take_back)(void *self, BatchContext *ctx, const BatchItem **items, BatchBytes *checkpoint);
    /* Of a built-in processor: it changes something outside the job, so a dry run leaves it out. */
    bool has_effects;
    /* Of a processor or listener: it cannot see the writer's target, or calls batch_catch_up() before it might. Only
     * then may a chunk's commit still be under way while the next is processed. */
    bool self_contained;
    /* Of a plain writer that learns something as it closes: called after the last close, with the committed position.
     * If it changes that and returns true, a restart opens with the new one. */
    bool (*revise)(void *self, BatchContext *ctx, BatchValue *position);
    /* Of a processor for which each call of process_many is costly: how many items it would like in one. */
    size_t longest_stride;
} BatchArtifact;

/* A plugin defines this. It returns its artifacts, ending with NULL. */
const BatchArtifact *const *batch_plugin_v1(void);

#endif
