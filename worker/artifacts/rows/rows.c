#include "worker/artifacts/rows/rows.h"

#include "common/value.h"
#include "worker/artifacts/builtin.h"
#include "worker/artifacts/rows/repeats.h"
#include "worker/artifacts/rows/sums.h"

/* The members of a position, where any of the four properties is set. */
enum { SAVED_SOURCE, SAVED_NUMBER, SAVED_TOTALS, SAVED_KEY, SAVED_GROUP_NAMES, SAVED_SUM_NAMES, SAVED_COUNT };

struct Rows {
    const RowSource *source;
    void *self;
    bool plain; /* none of the properties is set */
    RowBounds bounds;
    Grouping grouping;
    Repeats repeats;
    Sums sums;

    uint64_t number, limit; /* of the next record, and of the first not to be read */
    bool ended;
    bool whole;      /* it reads all of the input, and not a range */
    GArray *group;   /* of BatchValue: the rows of the item being gathered */
    BatchItem first; /* its place */
    BatchItem ahead; /* the row that ended the last group */
    bool has_ahead;
    BatchValue saved[SAVED_COUNT];
};

static const BatchSchema *saved_schema(void)
{
    static const char *const names[SAVED_COUNT] = {"rows.source", "rows.number",      "rows.totals",
                                                   "rows.key",    "rows.group-names", "rows.sum-names"};
    static const BatchSchema *schema;
    if (!schema)
        schema = batch_schema(names, SAVED_COUNT);
    return schema;
}

static bool configure(Rows *rows, BatchContext *ctx, GError **error)
{
    RowBounds *bounds = &rows->bounds;
    bounds->start = (uint64_t)batch_property_count(ctx, "start", 0);
    bounds->end = (uint64_t)batch_property_count(ctx, "end", -1);
    if (bounds->end < bounds->start)
        return fail(error, "batch.config",
                    "the property \"end\", %" G_GUINT64_FORMAT ", is less than \"start\", %" G_GUINT64_FORMAT,
                    bounds->end, bounds->start);
    if (!picks_init(&rows->grouping.picks, "group-by", batch_property(ctx, "group-by"), error) ||
        !sums_init(&rows->sums, batch_property(ctx, "sum"), error))
        return false;
    bounds->grouping = rows->grouping.picks.columns.count ? &rows->grouping : NULL;
    rows->sums.has_types = batch_property(ctx, "file") != NULL;
    rows->plain = !bounds->start && bounds->end == UINT64_MAX && !bounds->grouping && !rows->sums.totals.length;
    return true;
}

Rows *rows_new(BatchContext *ctx, const RowSource *source, void *self)
{
    if (!self)
        return NULL;
    Rows *rows = g_new(Rows, 1);
    *rows = (Rows){.source = source, .self = self, .group = g_array_new(false, false, sizeof(BatchValue))};
    g_autoptr(GError) error = NULL;
    if (!configure(rows, ctx, &error)) {
        builtin_fail(ctx, error);
        rows_free(rows);
        return NULL;
    }
    static const char *const names[] = {"start", "end", "group-by", "sum"};
    for (size_t i = 0; !rows->plain && i < G_N_ELEMENTS(names); i++)
        batch_declare(ctx, BATCH_SOURCE, names[i], batch_property(ctx, names[i]));
    if (rows->sums.totals.length)
        batch_keep_totals(ctx, &rows->sums.totals);
    return rows;
}

void rows_free(void *self)
{
    Rows *rows = self;
    rows->source->free(rows->self);
    grouping_clear(&rows->grouping);
    repeats_clear(&rows->repeats);
    sums_clear(&rows->sums);
    g_array_unref(rows->group);
    g_free(rows);
}

static bool refuse_position(BatchContext *ctx)
{
    return batch_fail(ctx, "batch.config",
                      "the step has committed work, and cannot resume now that \"start\", \"end\", \"group-by\" or "
                      "\"sum\" has changed\nhint: Undo the change, or launch with --new.");
}

/* Gives the members of a position, or NULL if it is the source's own. */
static bool unwrap(const Rows *rows, BatchContext *ctx, const BatchValue *position, const BatchValue **members)
{
    bool wrapped = position->type == BATCH_RECORD && position->as.many.schema == saved_schema();
    *members = wrapped ? position->as.many.values : NULL;
    return position->type == BATCH_NULL || wrapped != rows->plain || refuse_position(ctx);
}

/* Bad records before `start` are not this step's concern. */
static bool pass_over_to_start(Rows *rows, BatchContext *ctx)
{
    enum { STRIDE = 1024 };
    const char *error_class, *message;
    BatchValue unused;
    while (rows->number < rows->bounds.start && !rows->ended) {
        BatchRead result = BATCH_READ_ITEM;
        batch_mark(ctx);
        for (size_t i = 0; i < STRIDE && rows->number < rows->bounds.start && result != BATCH_READ_END; i++) {
            result = rows->source->read(rows->self, ctx, &(BatchItem){0});
            if (result == BATCH_READ_FAILED)
                return false;
            if (result == BATCH_READ_BAD)
                batch_catch(ctx, &error_class, &message);
            rows->number += result != BATCH_READ_END;
        }
        rows->ended = result == BATCH_READ_END;
        /* A position lets the source use its buffers again. */
        if (!rows->source->position(rows->self, ctx, &unused))
            return false;
        batch_rewind(ctx);
    }
    return true;
}

bool rows_expect(Rows *rows, const BatchSchema *fields, GError **error)
{
    return !fields ||
           (picks_check(&rows->grouping.picks, fields, error) && picks_check(&rows->sums.picks, fields, error));
}

void rows_survey(Rows *rows, const BatchValue *row)
{
    picks_survey(&rows->grouping.picks, row);
    picks_survey(&rows->sums.picks, row);
}

bool rows_all_found(const Rows *rows)
{
    return picks_all_found(&rows->grouping.picks) && picks_all_found(&rows->sums.picks);
}

bool rows_check_found(const Rows *rows, GError **error)
{
    return picks_check_found(&rows->grouping.picks, error) && picks_check_found(&rows->sums.picks, error);
}

static bool check_fields(Rows *rows, BatchContext *ctx)
{
    g_autoptr(GError) error = NULL;
    return !rows->source->fields || rows_expect(rows, rows->source->fields(rows->self), &error) ||
           builtin_fail(ctx, error);
}

static bool open_rows(void *self, BatchContext *ctx, const BatchValue *range, const BatchValue *position)
{
    Rows *rows = self;
    const BatchValue *saved;
    if (!unwrap(rows, ctx, position, &saved) ||
        !rows->source->open(rows->self, ctx, range, saved ? &saved[SAVED_SOURCE] : position))
        return false;
    if (rows->plain)
        return true;
    if (!sums_restore(&rows->sums, saved ? &saved[SAVED_TOTALS] : NULL))
        return refuse_position(ctx);
    rows->whole = range->type == BATCH_NULL;
    rows->number = saved ? (uint64_t)saved[SAVED_NUMBER].as.integer : 0;
    rows->limit = rows->whole ? rows->bounds.end : UINT64_MAX;
    rows->ended = rows->has_ahead = false;
    g_array_set_size(rows->group, 0);
    repeats_forget(&rows->repeats);
    grouping_restore(&rows->grouping, saved ? &saved[SAVED_KEY] : &(BatchValue){0});
    if (saved) {
        picks_restore(&rows->grouping.picks, &saved[SAVED_GROUP_NAMES]);
        picks_restore(&rows->sums.picks, &saved[SAVED_SUM_NAMES]);
    }
    return check_fields(rows, ctx) && (!rows->whole || pass_over_to_start(rows, ctx));
}

static BatchRead finish(Rows *rows, BatchContext *ctx)
{
    rows->ended = true;
    g_autoptr(GError) error = NULL;
    if (!rows->whole || rows_check_found(rows, &error))
        return BATCH_READ_END;
    builtin_fail(ctx, error);
    return BATCH_READ_FAILED;
}

static BatchRead next_row(Rows *rows, BatchContext *ctx, BatchItem *item)
{
    if (rows->ended)
        return BATCH_READ_END;
    BatchRead result = rows->number < rows->limit ? rows->source->read(rows->self, ctx, item) : BATCH_READ_END;
    if (result == BATCH_READ_END)
        return finish(rows, ctx);
    rows->number++;
    return result;
}

static BatchRead add_up(Rows *rows, BatchContext *ctx, BatchItem *item)
{
    GError *error = NULL;
    if (G_LIKELY(sums_add(&rows->sums, &item->value, &error)))
        return BATCH_READ_ITEM;
    builtin_fail(ctx, error);
    g_error_free(error);
    return BATCH_READ_BAD;
}

static BatchRead hand_out_group(Rows *rows, BatchContext *ctx, BatchItem *item)
{
    size_t size = rows->group->len * sizeof(BatchValue);
    *item = (BatchItem){.file = rows->first.file, .line = rows->first.line};
    item->value = batch_value(BATCH_LIST, 0, rows->group->len, 0, 0);
    item->value.as.many.values = memcpy(batch_alloc(ctx, size), rows->group->data, size);
    rows->group->len = 0;
    return BATCH_READ_ITEM;
}

static BatchRead refuse_divided_group(BatchContext *ctx)
{
    g_autoptr(GError) error = NULL;
    grouping_fail_divided(&error);
    builtin_fail(ctx, error);
    return BATCH_READ_FAILED;
}

/* Reads the row that begins a group, or takes the one that ended the last. */
static BatchRead begin_group(Rows *rows, BatchContext *ctx, BatchItem *item)
{
    BatchRead result = BATCH_READ_ITEM;
    if (rows->has_ahead)
        *item = rows->ahead;
    else if ((result = next_row(rows, ctx, item)) != BATCH_READ_ITEM)
        return result;
    else if (!grouping_step(&rows->grouping, &item->value))
        return refuse_divided_group(ctx);
    rows->has_ahead = false;
    if ((result = add_up(rows, ctx, item)) != BATCH_READ_ITEM) {
        grouping_reset(&rows->grouping);
        return result;
    }
    repeats_note(&rows->repeats, ctx, &rows->grouping.picks, item);
    rows->first = *item;
    g_array_append_val(rows->group, item->value);
    return result;
}

static BatchRead read_group(Rows *rows, BatchContext *ctx, BatchItem *item)
{
    BatchRead result;
    if (rows->group->len == 0 && (result = begin_group(rows, ctx, item)) != BATCH_READ_ITEM)
        return result;
    for (;;) {
        *item = (BatchItem){0};
        result = next_row(rows, ctx, item);
        rows->has_ahead = result == BATCH_READ_ITEM && grouping_step(&rows->grouping, &item->value);
        if (rows->has_ahead)
            rows->ahead = *item;
        if (rows->has_ahead || result == BATCH_READ_END)
            return hand_out_group(rows, ctx, item);
        if (result == BATCH_READ_ITEM)
            result = add_up(rows, ctx, item);
        if (result != BATCH_READ_ITEM)
            return result == BATCH_READ_BAD ? BATCH_READ_BAD_PART : result;
        g_array_append_val(rows->group, item->value);
    }
}

G_GNUC_NO_INLINE static BatchRead read_selected(Rows *rows, BatchContext *ctx, BatchItem *item)
{
    if (rows->bounds.grouping)
        return read_group(rows, ctx, item);
    BatchRead result = next_row(rows, ctx, item);
    return result == BATCH_READ_ITEM ? add_up(rows, ctx, item) : result;
}

static BatchRead read_rows(void *self, BatchContext *ctx, BatchItem *item)
{
    Rows *rows = self;
    return G_LIKELY(rows->plain) ? rows->source->read(rows->self, ctx, item) : read_selected(rows, ctx, item);
}

static size_t read_many_rows(void *self, BatchContext *ctx, BatchItem *items, size_t count)
{
    const Rows *rows = self;
    return rows->plain && rows->source->read_many ? rows->source->read_many(rows->self, ctx, items, count) : 0;
}

static bool take_position(void *self, BatchContext *ctx, BatchValue *position)
{
    Rows *rows = self;
    if (rows->plain)
        return rows->source->position(rows->self, ctx, position);
    if (rows->has_ahead) {
        rows->source->unread(rows->self);
        grouping_step_back(&rows->grouping);
        rows->number--;
        rows->has_ahead = false;
    }
    rows->saved[SAVED_SOURCE] = (BatchValue){0};
    rows->saved[SAVED_NUMBER] = batch_int((int64_t)rows->number);
    rows->saved[SAVED_TOTALS] = rows->sums.totals;
    rows->saved[SAVED_KEY] = grouping_save(&rows->grouping);
    rows->saved[SAVED_GROUP_NAMES] = picks_save(&rows->grouping.picks);
    rows->saved[SAVED_SUM_NAMES] = picks_save(&rows->sums.picks);
    *position = (BatchValue){.type = BATCH_RECORD, .length = SAVED_COUNT, .as.many = {rows->saved, saved_schema()}};
    return rows->source->position(rows->self, ctx, &rows->saved[SAVED_SOURCE]);
}

static bool close_rows(void *self, BatchContext *ctx)
{
    const Rows *rows = self;
    return !rows->source->close || rows->source->close(rows->self, ctx);
}

static bool split_rows(void *self, BatchContext *ctx, BatchSplit *split)
{
    const Rows *rows = self;
    for (size_t i = 0; i < split->count; i++) {
        const BatchValue *saved;
        if (!unwrap(rows, ctx, &split->shares[i].position, &saved))
            return false;
        if (saved)
            split->shares[i].position = saved[SAVED_SOURCE];
    }
    return rows->source->split(rows->self, ctx, split, &rows->bounds);
}

const BatchReader rows_reader = {.open = open_rows,
                                 .read = read_rows,
                                 .read_many = read_many_rows,
                                 .position = take_position,
                                 .close = close_rows,
                                 .independent = true};

const BatchReader rows_splitting_reader = {.open = open_rows,
                                           .read = read_rows,
                                           .read_many = read_many_rows,
                                           .position = take_position,
                                           .close = close_rows,
                                           .split = split_rows,
                                           .independent = true};
