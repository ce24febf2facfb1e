/* fields.h: the assignable parts of the job and step contexts. */
#pragma once
#include "common/arena.h"
#include "common/message.h"
#include "worker/artifacts/batchyard.h"

typedef struct {
    BatchValue value;
    Arena arena, spare; /* two, because a new value may point into the old */
    BatchFetch fetch;   /* if set, the value is the holder's to give */
    BatchContext *holder;
} Field;

enum { FIELD_COUNT = 6 };

typedef struct {
    Field all[FIELD_COUNT];
    bool changed; /* what a checkpoint holds may differ from the last save */
} Fields;

/* Which fields to load or save. */
typedef enum {
    EXIT_STATUSES = 1,
    PERSISTENT_DATA = 2,
    JOB_TRANSIENT = 4,
    STEP_TRANSIENT = 8,
    ALL_FIELDS = 15
} FieldSet;

bool fields_load(Fields *fields, const Scopes *scopes, FieldSet which);

/* A field that cannot be saved raises, and keeps what `scopes` had; the others are still saved. */
bool fields_save(Fields *fields, Scopes *scopes, FieldSet which);

/* NULL if the field is not assignable. */
Field *fields_find(Fields *fields, BatchField name);

bool field_get(Field *field, BatchField name, BatchValue *value);
void field_set(Field *field, const BatchValue *value);

void fields_clear(Fields *fields);
