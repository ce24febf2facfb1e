#include "worker/executor/plan.h"

#include "common/error.h"
#include "common/limits.h"
#include "common/value.h"
#include "common/value_text.h"

/* Lists, maps and records alike, as keys and values. A list's keys count from 1. */
static size_t entry_count(const BatchValue *table)
{
    return table->type == BATCH_MAP ? table->length / 2 : value_is_container(table) ? table->length : 0;
}

static const BatchValue *entry_at(const BatchValue *table, size_t i, BatchValue *key)
{
    if (table->type == BATCH_MAP) {
        *key = table->as.many.values[2 * i];
        return &table->as.many.values[2 * i + 1];
    }
    *key = table->type == BATCH_LIST ? batch_int((int64_t)i + 1) : value_of_string(table->as.many.schema->names[i]);
    return &table->as.many.values[i];
}

static bool check_keys(const BatchValue *value, GError **error)
{
    static const char *const known[] = {"partitions", "threads", "override", "properties", NULL};
    if (!value_is_container(value))
        return fail(error, "batch.script", "mapPartitions returned %s, not a plan\nhint: Return {partitions = 3}.",
                    value_type_name(value->type));
    for (size_t i = 0; i < entry_count(value); i++) {
        BatchValue key;
        entry_at(value, i, &key);
        g_autofree char *name = value_to_text(&key);
        if (!g_strv_contains(known, name))
            return fail(error, "batch.script",
                        "a plan has no \"%s\"\nhint: It has partitions, threads, override and properties.", name);
    }
    return true;
}

/* Properties are text, so a count often is too. */
static bool read_count(const BatchValue *plan, const char *name, guint64 *count, GError **error)
{
    const BatchValue *value = batch_lookup(plan, name);
    if (!value || value->type == BATCH_NULL)
        return true;
    g_autofree char *text = value_to_text(value);
    return g_ascii_string_to_unsigned(text, 10, 0, INT64_MAX, count, NULL) ||
           fail(error, "batch.script", "the plan's %s must be a whole number, not %s", name, text);
}

static int compare_pairs(const void *left, const void *right)
{
    return strcmp((*(Pair *const *)left)->name, (*(Pair *const *)right)->name);
}

static bool read_properties(Plan *plan, const BatchValue *sets, GError **error)
{
    for (size_t i = 0; i < entry_count(sets); i++) {
        BatchValue number;
        const BatchValue *set = entry_at(sets, i, &number);
        if (number.type != BATCH_INT || number.as.integer < 1 || (set->type && !value_is_container(set)))
            return fail(error, "batch.script",
                        "the plan's properties must be a list of tables, counted from 1: one for each partition");
        if ((size_t)number.as.integer > plan->n_shares)
            continue;
        Share *share = plan->shares[number.as.integer - 1];
        for (size_t n = 0; n < entry_count(set); n++) {
            BatchValue key;
            g_autofree char *text = value_to_text(entry_at(set, n, &key));
            g_autofree char *name = value_to_text(&key);
            APPEND(share, properties, pair_new(name, text));
        }
        if (share->n_properties)
            qsort(share->properties, share->n_properties, sizeof(Pair *), compare_pairs);
    }
    return true;
}

bool plan_check_size(size_t partitions, GError **error)
{
    return partitions <= MAX_PARTITIONS ||
           fail(error, "batch.limit", "%zu partitions exceed the limit of %d", partitions, MAX_PARTITIONS);
}

Plan *plan_from_value(const BatchValue *value, GError **error)
{
    if (!check_keys(value, error))
        return NULL;
    const BatchValue *sets = batch_lookup(value, "properties"), *override = batch_lookup(value, "override");
    guint64 partitions = sets ? entry_count(sets) : 1, threads = 0;
    if (!read_count(value, "partitions", &partitions, error) || !read_count(value, "threads", &threads, error) ||
        !plan_check_size(partitions, error))
        return NULL;

    g_autoptr(Plan) plan = message_new(&plan__descriptor);
    g_autofree char *override_text = override ? value_to_text(override) : NULL;
    plan->override = g_strcmp0(override_text, "true") == 0;
    plan->threads = (uint32_t)MIN(threads, MAX_PARTITIONS);
    for (uint32_t i = 0; i < partitions; i++) {
        APPEND(plan, shares, message_new(&share__descriptor));
        plan->shares[i]->partition = i;
    }
    return !sets || read_properties(plan, sets, error) ? g_steal_pointer(&plan) : NULL;
}
