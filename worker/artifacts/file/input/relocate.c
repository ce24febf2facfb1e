/* Finds the parts of an earlier execution in a file that may have been mended since.
 *
 * Completed parts, with what the unfinished part after them has consumed, make a run: bytes that must stand together
 * unchanged. Between runs lies what is unread, and that may have changed in any way. Any placing of the runs, in order
 * and on record boundaries, gives the output of the file as it is now. So where rows repeat and there is a choice, it
 * need only be a likely one: the nearest to where the run was. */
#include "common/limits.h"
#include "worker/artifacts/file/input/split.h"

/* Each try may hash the whole run, so a file of like rows must not get a try at every one of them. */
#define HASHING_BUDGET (256 * MEBIBYTE)
enum { FEWEST_TRIES = 16, MOST_TRIES = 4096 };

enum { FIRST_RADIUS = 16384, WIDENING = 32, CRLF_SIZE = 2 };

typedef struct {
    InputPart *parts;
    size_t count;
    uint64_t size;    /* consumed */
    bool closes_file; /* it has no unfinished part */
    InputPlace end;   /* once it is placed */
} Run;

typedef struct {
    Input *input;
    const InputFormat *format;
    Hasher hasher;
    const InputPart *suspect; /* the furthest part that was not found where it should be */
    GError *error;
} Search;

/* Where a run may start. */
typedef struct {
    InputPlace lowest;
    uint64_t highest, expected;
} Bounds;

static GArray *gather_runs(InputPart *parts, size_t count)
{
    GArray *runs = g_array_new(FALSE, FALSE, sizeof(Run));
    Run run = {.parts = parts};
    for (size_t i = 0; i < count; i++) {
        run.count++;
        run.size += parts[i].position.size;
        run.closes_file = parts[i].completed;
        if (!parts[i].completed || i + 1 == count) {
            g_array_append_val(runs, run);
            run = (Run){.parts = parts + i + 1};
        }
    }
    return runs;
}

static bool skip_to(Search *search, uint64_t offset)
{
    return search->format->skip_to(search->format->dialect, search->input, offset, &search->error);
}

/* Consumes what the part did, and tells whether it is the same. */
static bool pass_part(Search *search, const InputPart *part)
{
    Input *input = search->input;
    uint64_t end = input_place(input).offset + part->position.size;
    hasher_reset(&search->hasher);
    if (!input_hash_ahead(input, &search->hasher, part->position.size, &search->error))
        return false;
    input->line += part->position.lines;
    /* Some editors drop the file's last line end. */
    uint64_t missing = end - input_place(input).offset;
    if (missing > (part->completed ? CRLF_SIZE : 0))
        return false;
    hasher_add(&search->hasher, &"\r\n"[CRLF_SIZE - missing], missing);
    if (hasher_digest(&search->hasher) != part->position.hash)
        return false;
    /* Others add one. */
    bool ended = true;
    return (!input_in_mid_line(input) || input_skip_to_end(input, &ended, &search->error)) && ended;
}

static bool try_run(Search *search, Run *run, InputPlace start)
{
    input_seek(search->input, start);
    for (InputPart *part = run->parts; part < run->parts + run->count; part++) {
        part->start = input_place(search->input);
        if (part->position.size == 0)
            continue;
        search->suspect = MAX(search->suspect, part);
        if (!pass_part(search, part))
            return false;
    }
    run->end = input_place(search->input);
    bool ended = true;
    return (!run->closes_file || input_skip_to_end(search->input, &ended, &search->error)) && ended;
}

static uint64_t distance(uint64_t a, uint64_t b)
{
    return a > b ? a - b : b - a;
}

/* The records whose distance from the expected place is at least `inner` and less than `outer`. */
typedef struct {
    uint64_t inner, outer;
    bool is_last; /* there are none further out */
} Ring;

static int compare_distances(const void *left, const void *right, void *expected)
{
    uint64_t from = *(const uint64_t *)expected;
    uint64_t a = distance(((const InputPlace *)left)->offset, from),
             b = distance(((const InputPlace *)right)->offset, from);
    return (a > b) - (a < b);
}

static void keep_nearest(GArray *places, uint64_t expected, guint count)
{
    g_array_sort_with_data(places, compare_distances, &expected);
    g_array_set_size(places, MIN(places->len, count));
}

static bool stands_at(const Input *input, InputAnchor anchor)
{
    return (size_t)(input->end - input->next) >= anchor.size && hash_bytes(input->next, anchor.size) == anchor.hash;
}

/* The places in the ring where the anchor stands, the nearest first. */
static GArray *collect(Search *search, const Bounds *bounds, InputAnchor anchor, Ring *ring, guint most)
{
    Input *input = search->input;
    GArray *places = g_array_new(FALSE, FALSE, sizeof(InputPlace));
    input_seek(input, bounds->lowest);
    uint64_t offset = bounds->expected - MIN(bounds->expected, ring->outer);
    while (offset < bounds->expected + ring->outer && skip_to(search, offset) &&
           input_want(input, anchor.size + 1, &search->error)) {
        InputPlace place = input_place(input);
        if (input->next == input->end || place.offset > bounds->highest) {
            ring->is_last = bounds->expected < bounds->lowest.offset + ring->outer;
            break;
        }
        uint64_t away = distance(place.offset, bounds->expected);
        if (away >= ring->inner && away < ring->outer && stands_at(input, anchor))
            g_array_append_val(places, place);
        if (places->len == 2 * most)
            keep_nearest(places, bounds->expected, most);
        offset = place.offset + 1;
    }
    keep_nearest(places, bounds->expected, most);
    return places;
}

static bool try_ring(Search *search, Run *run, const Bounds *bounds, InputAnchor anchor, Ring *ring)
{
    guint tries = CLAMP(HASHING_BUDGET / (run->size + 1), FEWEST_TRIES, MOST_TRIES);
    g_autoptr(GArray) places = collect(search, bounds, anchor, ring, tries);
    for (size_t i = 0; i < places->len && !search->error; i++)
        if (try_run(search, run, g_array_index(places, InputPlace, i)))
            return true;
    return false;
}

/* Looks ever further from the expected place, for each of the anchors in turn. */
static bool find_run(Search *search, Run *run, const Bounds *bounds, const InputAnchor *anchors, size_t count)
{
    Ring ring = {.outer = FIRST_RADIUS};
    for (; !ring.is_last && !search->error; ring.inner = ring.outer, ring.outer *= WIDENING)
        for (size_t i = 0; i < count && !search->error; i++)
            if (try_ring(search, run, bounds, anchors[i], &ring))
                return true;
    return false;
}

/* By the widest anchor that lies in what it has consumed, short of a line end that the file may have lost. Its first
 * part's will do even if that part is empty. */
static bool find_consumed(Search *search, Run *run, const Bounds *bounds)
{
    const InputAnchor *anchors = run->parts->range.anchors;
    for (size_t i = 0; i < INPUT_ANCHORS; i++)
        if (anchors[i].size + (i + 1 < INPUT_ANCHORS ? CRLF_SIZE : 0) <= run->size)
            return find_run(search, run, bounds, &anchors[i], 1);
    return find_run(search, run, bounds, &(InputAnchor){0, hash_bytes("", 0)}, 1);
}

/* For a run that has consumed nothing. */
static bool place_at_next_record(Search *search, Run *run, InputPlace lowest, uint64_t offset)
{
    input_seek(search->input, lowest);
    return skip_to(search, offset) && try_run(search, run, input_place(search->input));
}

/* Where the run would be if nothing had changed since the placed one before it. */
static uint64_t expected_start(const Run *run, const Run *placed)
{
    return placed->parts->start.offset + (run->parts->range.start.offset - placed->parts->range.start.offset);
}

static bool is_pinned(const Run *run)
{
    return run->size > 0 || run->closes_file;
}

typedef enum { NEAREST, EARLIEST } Preference;

static bool place_pinned(Search *search, Run *runs, size_t count, Preference preference)
{
    const Run *placed = runs;
    for (Run *run = runs + 1; run < runs + count; run++) {
        if (!is_pinned(run))
            continue;
        search->suspect = run->parts;
        bool early = preference == EARLIEST && !run->closes_file;
        Bounds bounds = {placed->end, INPUT_END, early ? placed->end.offset : expected_start(run, placed)};
        if (!(run->size ? find_consumed(search, run, &bounds)
                        : place_at_next_record(search, run, placed->end, INPUT_END)))
            return false;
        placed = run;
    }
    return true;
}

/* A part may have come further than we are told, if its database has the checkpoint. So even one that seems to have
 * consumed nothing starts at the same record as before; or, if that is the mended one, leaves the part before it as
 * long as it was. */
static bool place_as_before(Search *search, Run *run, const Bounds *bounds)
{
    const InputAnchor *anchors = run->parts->range.anchors;
    bool was_at_end = anchors->size == 0;
    if (!was_at_end && find_run(search, run, bounds, anchors, INPUT_ANCHORS))
        return true;
    return !search->error &&
           place_at_next_record(search, run, bounds->lowest, was_at_end ? bounds->highest : bounds->expected);
}

static bool place_loose(Search *search, Run *runs, size_t count)
{
    const Run *pinned = runs;
    for (Run *run = runs + 1; run < runs + count; run++) {
        if (is_pinned(run))
            continue;
        while (pinned < runs + count && (pinned < run || !is_pinned(pinned)))
            pinned++;
        uint64_t highest = pinned < runs + count ? pinned->parts->start.offset : INPUT_END;
        Bounds bounds = {run[-1].end, highest, MIN(expected_start(run, run - 1), highest)};
        if (!place_as_before(search, run, &bounds))
            return false;
    }
    return true;
}

static bool place_runs(Search *search, Run *runs, size_t count)
{
    /* Among repeated rows, the nearest place for one run may leave none for the next. The earliest never does. */
    return try_run(search, runs, input_place(search->input)) &&
           (place_pinned(search, runs, count, NEAREST) ||
            (!search->error && place_pinned(search, runs, count, EARLIEST))) &&
           place_loose(search, runs, count);
}

bool input_relocate(Input *input, const InputFormat *format, InputPart *parts, size_t count, GError **error)
{
    g_autoptr(GArray) runs = gather_runs(parts, count);
    Search search = {.input = input, .format = format, .suspect = parts};
    bool placed = place_runs(&search, &g_array_index(runs, Run, 0), runs->len);
    hasher_clear(&search.hasher);
    if (search.error)
        g_propagate_error(error, search.error);
    else if (!placed)
        input_fail_changed(input, search.suspect->range.start.line, &search.suspect->position, error);
    return placed && !search.error;
}
