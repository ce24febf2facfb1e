#include "tests/unit/simulation/world.h"

#include <stdio.h>
#include <stdlib.h>

#include "tests/unit/simulation/promises.h"

typedef struct {
    Millis due;
    uint64_t number;
    Process *process;
    Action action;
    void *subject, *message;
} Event;

typedef struct {
    void *data;
    GDestroyNotify free_data;
} Kept;

World world;

static GRand *chance;
static GTree *events;
static GArray *kept;
static uint64_t event_count;

static int compare_events(const void *left, const void *right)
{
    const Event *a = left, *b = right;
    if (a->due != b->due)
        return a->due < b->due ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

static Event *take_event(void)
{
    Event *event = g_tree_node_key(g_tree_node_first(events));
    g_tree_remove(events, event);
    return event;
}

static void event_free(Event *event)
{
    message_free(event->message);
    g_free(event);
}

void world_begin(uint32_t seed, bool tracing)
{
    /* Zero stands for "never" in the core, so the clock starts later. */
    world = (World){.now = (Millis)5 * LEASE, .tracing = tracing};
    chance = g_rand_new_with_seed(seed);
    events = g_tree_new(compare_events);
    kept = g_array_new(false, false, sizeof(Kept));
}

void world_end(void)
{
    while (g_tree_nnodes(events))
        event_free(take_event());
    for (guint i = kept->len; i-- > 0;)
        g_array_index(kept, Kept, i).free_data(g_array_index(kept, Kept, i).data);
    g_array_unref(kept);
    g_tree_unref(events);
    g_rand_free(chance);
}

void world_turn(void)
{
    Event *event = take_event();
    const Process *process = event->process;
    world.now = event->due;
    if (process && process->frozen_until > world.now) {
        event->due = process->frozen_until;
        g_tree_insert(events, event, NULL);
        return;
    }
    if (!process || !process->dead)
        event->action(event->subject, event->message);
    event_free(event);
}

void *world_keep(void *data, GDestroyNotify free_data)
{
    g_array_append_vals(kept, &(Kept){data, free_data}, 1);
    return data;
}

GPtrArray *world_list(void)
{
    return world_keep(g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
}

void after(Millis delay, Process *process, Action action, void *subject, const void *message)
{
    Event event = {world.now + delay, ++event_count, process, action, subject, message_copy(message)};
    g_tree_insert(events, g_memdup2(&event, sizeof event), NULL);
}

static bool befalls(unsigned odds)
{
    return world.stormy && odds && between(1, 1000) <= odds;
}

/* Mishaps on one connection are a lease apart, so they alone never give cause to think a worker dead. */
static bool is_kept_back(Process *end, unsigned odds, const void *message)
{
    if (world.now - end->last_mishap < LEASE || !befalls(odds))
        return false;
    end->last_mishap = world.now;
    trace_message("the network keeps back, on the line of", end->name, message);
    if (((const ProtobufCMessage *)message)->descriptor == &to_worker__descriptor && ((const ToWorker *)message)->task)
        promises_note_blow(BLOW_TO_A_LETTER, 0);
    return true;
}

void transmit(Process *end, Process *receiver, Action action, void *subject, const void *message)
{
    const Weather *weather = &world.weather;
    if (world.now < end->cut_off_until || is_kept_back(end, weather->drop, message))
        return;
    Millis delay = befalls(weather->overtaken) ? between(1, LEASE / 10) : 1;
    if (is_kept_back(end, weather->late, message))
        delay = between(LEASE / 4, 3 * LEASE);
    after(delay, receiver, action, subject, message);
    if (befalls(weather->repeat))
        after(between(1, one_in(2) ? LEASE / 10 : 3 * LEASE), receiver, action, subject, message);
}

uint64_t random_id64(void)
{
    uint64_t high = g_rand_int(chance);
    return high << 32 | g_rand_int(chance) | 1;
}

unsigned between(unsigned least, unsigned most)
{
    return least + g_rand_int(chance) % (most - least + 1);
}

bool one_in(unsigned count)
{
    return between(1, count) == 1;
}

void *any_of(const GPtrArray *list)
{
    return list->len ? list->pdata[between(0, list->len - 1)] : NULL;
}

void broken(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    (void)fflush(stdout);
    g_printerr("broken promise, at %" G_GINT64_FORMAT ": %s\n", world.now, text);
    abort();
}
