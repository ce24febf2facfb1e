/* listReader: the lines of a property. It is the smallest RowSource. */
#include "common/hash.h"
#include "common/value.h"
#include "common/value_parse.h"
#include "worker/artifacts/builtin.h"
#include "worker/artifacts/catalog.h"
#include "worker/artifacts/rows/rows.h"
#include "worker/artifacts/rows/spread.h"

typedef struct {
    GArray *items; /* of BatchItem, lent from the property */
    size_t first, next, end;
    BatchValue saved[2]; /* how many items of the range are consumed, and their hash */
    size_t hashed;
    uint64_t hash;
} List;

static const BatchItem *item_at(const List *list, size_t index)
{
    return &g_array_index(list->items, BatchItem, index);
}

static void *list_new(const char *text)
{
    List *list = g_new0(List, 1);
    list->items = g_array_new(false, false, sizeof(BatchItem));
    for (int64_t line = 1; text && *text; line++) {
        size_t length = strcspn(text, "\r\n");
        BatchBytes item = text_trim((BatchBytes){text, length});
        if (item.size)
            g_array_append_vals(list->items, &(BatchItem){batch_text(item.data, item.size), "items", line, item}, 1);
        text += length;
        text += g_str_has_prefix(text, "\r\n") ? 2 : *text != '\0';
    }
    return list;
}

static void list_free(void *self)
{
    List *list = self;
    g_array_unref(list->items);
    g_free(list);
}

static int64_t hash_consumed(List *list)
{
    for (; list->hashed < list->next; list->hashed++) {
        BatchBytes item = item_at(list, list->hashed)->raw;
        uint64_t chained[] = {list->hash, hash_bytes(item.data, item.size)};
        list->hash = hash_bytes(chained, sizeof chained);
    }
    return (int64_t)list->hash;
}

/* Ranges and positions are both lists of two integers. */
static int64_t member(const BatchValue *pair, size_t index, int64_t absent)
{
    return pair->type == BATCH_LIST && pair->length == 2 ? pair->as.many.values[index].as.integer : absent;
}

static BatchValue make_pair(BatchValue *room, int64_t first, int64_t second)
{
    room[0] = batch_int(first);
    room[1] = batch_int(second);
    return (BatchValue){.type = BATCH_LIST, .length = 2, .as.many.values = room};
}

static bool list_open(void *self, BatchContext *ctx, const BatchValue *range, const BatchValue *position)
{
    List *list = self;
    size_t consumed = (size_t)member(position, 0, 0);
    list->end = MIN((size_t)member(range, 1, INT64_MAX), list->items->len);
    list->hashed = list->first = MIN((size_t)member(range, 0, 0), list->end);
    list->next = list->first + MIN(consumed, list->end - list->first);
    list->hash = 0;
    return (list->next - list->first == consumed && hash_consumed(list) == member(position, 1, 0)) ||
           batch_fail(ctx, "batch.config",
                      "the property \"items\" of listReader has changed in what was already read\n"
                      "hint: Change only the items that are still to come, or launch with --new.");
}

static BatchRead list_read(void *self, BatchContext *ctx, BatchItem *item)
{
    List *list = self;
    if (list->next == list->end)
        return BATCH_READ_END;
    *item = *item_at(list, list->next++);
    return BATCH_READ_ITEM;
}

static bool list_position(void *self, BatchContext *ctx, BatchValue *position)
{
    List *list = self;
    *position = make_pair(list->saved, (int64_t)(list->next - list->first), hash_consumed(list));
    batch_progress(ctx, (double)(list->next - list->first) / (double)MAX(list->end - list->first, 1));
    return true;
}

static bool check_share(List *list, BatchContext *ctx, const BatchShare *share)
{
    return list_open(list, ctx, &share->range, &share->position) &&
           (!share->completed || list->next == list->end ||
            batch_fail(ctx, "batch.config",
                       "the property \"items\" of listReader has grown in a partition that has completed\n"
                       "hint: Undo the change, or launch with --new."));
}

static bool list_split(void *self, BatchContext *ctx, BatchSplit *split, const RowBounds *bounds)
{
    List *list = self;
    for (size_t i = 0; i < split->count; i++)
        if (!check_share(list, ctx, &split->shares[i]))
            return false;
    if (split->count)
        return true;
    size_t end = MIN(bounds->end, list->items->len), start = MIN(bounds->start, end), size = end - start;
    /* An item of a list is mostly a piece of work in itself, such as a download. */
    size_t count = split->count =
        split->wanted ? split->wanted : spread_count(size * SPREAD_SMALLEST_PART, split->slots);
    split->shares = batch_alloc(ctx, count * sizeof(BatchShare));
    for (size_t i = 0; i < count; i++) {
        size_t first = start + size * i / count;
        size_t last = i + 1 < count ? start + size * (i + 1) / count : MIN(bounds->end, INT64_MAX);
        split->shares[i] =
            (BatchShare){.range = make_pair(batch_alloc(ctx, sizeof list->saved), (int64_t)first, (int64_t)last)};
    }
    return true;
}

static const BatchSchema *no_fields(void *self)
{
    return batch_schema(NULL, 0);
}

static void *create(BatchContext *ctx)
{
    /* With no columns there are no groups, and so no call of unread. */
    static const RowSource source = {.open = list_open,
                                     .read = list_read,
                                     .position = list_position,
                                     .free = list_free,
                                     .split = list_split,
                                     .fields = no_fields};
    return rows_new(ctx, &source, list_new(batch_property(ctx, "items")));
}

const BatchArtifact list_reader = {
    .size = sizeof(BatchArtifact),
    .name = "listReader",
    .properties = list_reader_properties,
    .create = create,
    .destroy = rows_free,
    .reader = &rows_splitting_reader,
};
