#include "worker/executor/fields.h"

#include "common/value.h"
#include "worker/executor/raise.h"

static const struct Row {
    BatchField name;
    FieldSet set;
    size_t offset; /* in Scopes: of a string if it is an exit status, else of a packed value */
} rows[FIELD_COUNT] = {
    {BATCH_JOB_EXIT_STATUS, EXIT_STATUSES, offsetof(Scopes, job_exit_status)},
    {BATCH_JOB_TRANSIENT, JOB_TRANSIENT, offsetof(Scopes, job_transient)},
    {BATCH_JOB_PERSISTENT, PERSISTENT_DATA, offsetof(Scopes, job_persistent)},
    {BATCH_STEP_EXIT_STATUS, EXIT_STATUSES, offsetof(Scopes, step_exit_status)},
    {BATCH_STEP_TRANSIENT, STEP_TRANSIENT, offsetof(Scopes, step_transient)},
    {BATCH_STEP_PERSISTENT, PERSISTENT_DATA, offsetof(Scopes, step_persistent)},
};

Field *fields_find(Fields *fields, BatchField name)
{
    for (size_t i = 0; i < FIELD_COUNT; i++)
        if (rows[i].name == name)
            return &fields->all[i];
    return NULL;
}

bool field_get(Field *field, BatchField name, BatchValue *value)
{
    *value = field->fetch ? (BatchValue){0} : field->value;
    return !field->fetch || field->fetch(field->holder, name, value);
}

void field_set(Field *field, const BatchValue *value)
{
    Arena fresh = field->spare;
    arena_reset(&fresh);
    field->value = value_copy(&fresh, value);
    field->spare = field->arena;
    field->arena = fresh;
    field->fetch = NULL;
}

bool fields_load(Fields *fields, const Scopes *scopes, FieldSet which)
{
    g_auto(Arena) arena = {0};
    for (size_t i = 0; i < FIELD_COUNT; i++) {
        if (!(rows[i].set & which))
            continue;
        BatchValue value = {0};
        g_autoptr(GError) error = NULL;
        if (rows[i].set == EXIT_STATUSES)
            value = value_of_string(G_STRUCT_MEMBER(char *, scopes, rows[i].offset));
        else if (!value_unpack(&arena, G_STRUCT_MEMBER(Binary, scopes, rows[i].offset), &value, &error))
            return raise_error(error);
        if (rows[i].name == BATCH_JOB_PERSISTENT && value.type == BATCH_NULL)
            value = value_map(&arena, 0);
        field_set(&fields->all[i], &value);
    }
    fields->changed = true;
    return true;
}

static void store(const struct Row *row, const BatchValue *value, Scopes *scopes)
{
    if (row->set == EXIT_STATUSES) {
        g_autofree char *text = value->type == BATCH_TEXT ? g_strndup(value->as.text, value->length) : NULL;
        set_string(&G_STRUCT_MEMBER(char *, scopes, row->offset), text);
        return;
    }
    g_auto(Arena) arena = {0};
    bool empty = row->name == BATCH_JOB_PERSISTENT && value->length == 0;
    Binary packed = empty ? (Binary){0} : value_pack(&arena, value);
    set_binary(&G_STRUCT_MEMBER(Binary, scopes, row->offset), packed.data, packed.len);
}

bool fields_save(Fields *fields, Scopes *scopes, FieldSet which)
{
    bool saved = true;
    fields->changed = false;
    for (size_t i = 0; i < FIELD_COUNT; i++) {
        if (!(rows[i].set & which))
            continue;
        BatchValue value;
        if (field_get(&fields->all[i], rows[i].name, &value))
            store(&rows[i], &value, scopes);
        else
            saved = false;
        fields->changed |= fields->all[i].fetch != NULL;
    }
    return saved;
}

void fields_clear(Fields *fields)
{
    for (size_t i = 0; i < FIELD_COUNT; i++) {
        arena_clear(&fields->all[i].arena);
        arena_clear(&fields->all[i].spare);
    }
    *fields = (Fields){0};
}
