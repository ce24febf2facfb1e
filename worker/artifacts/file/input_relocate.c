/* Finds the parts of an earlier execution in a file that may have been mended since.
 *
 * Completed parts, with what the unfinished part after them has consumed, make a run: bytes that must stand together
 * unchanged. Between runs lies what is unread, and that may have changed in any way. Any placing of the runs, in order
 * and on record boundaries, gives the output of the file as it is now. So where rows repeat and there is a choice, it
 * need only be a likely one: the nearest to where the run was. */
#include "worker/artifacts/file/input_split.h"

/* Each try may hash the whole run, so a file of like rows must not get a try at every one of them. */
enum { MOST_TRIES = 32, FIRST_RADIUS = 4096, WIDENING = 64 };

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
    if (missing > (part->completed ? 2 : 0))
        return false;
    hasher_add(&search->hasher, &"\r\n"[2 - missing], missing);
    if (hasher_digest(&search->hasher) != part->position.hash)
        return false;
    /* Others add one. */
    bool ended = true;
    return (is_line_end(input->next[-1]) || input_skip_to_end(input, &ended, &search->error)) && ended;
}

static bool try_run(Search *search, Run *run, InputPlace start)
{
    input_seek(search->input, start);
    const InputPart *last_read = run->parts;
    for (InputPart *part = run->parts; part < run->parts + run->count; part++) {
        part->start = input_place(search->input);
        if (part->position.size == 0)
            continue;
        last_read = part;
        search->suspect = MAX(search->suspect, last_read);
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

typedef struct {
    InputPlace places[MOST_TRIES]; /* the nearest first */
    size_t count;
} Candidates;

static void consider(Candidates *candidates, InputPlace place, uint64_t expected)
{
    size_t at = candidates->count;
    candidates->count = MIN(at + 1, MOST_TRIES);
    for (; at > 0 && distance(place.offset, expected) < distance(candidates->places[at - 1].offset, expected); at--)
        if (at < MOST_TRIES)
            candidates->places[at] = candidates->places[at - 1];
    if (at < MOST_TRIES)
        candidates->places[at] = place;
}

/* Collects the records with that anchor whose distance from the expected place is at least `inner` and less than
 * `outer`. Tells whether no record lies further out. */
static bool collect(Search *search, const Bounds *bounds, uint64_t anchor, uint64_t inner, uint64_t outer,
                    Candidates *candidates)
{
    Input *input = search->input;
    uint64_t from = bounds->expected - MIN(bounds->expected, outer), found;
    input_seek(input, bounds->lowest);
    for (uint64_t offset = from; skip_to(search, offset) && input_anchor(input, &found, &search->error);) {
        InputPlace place = input_place(input);
        if (input->next == input->end || place.offset > bounds->highest)
            return from <= bounds->lowest.offset &&
                   bounds->expected - MIN(bounds->expected, bounds->lowest.offset) < outer;
        if (place.offset >= bounds->expected + outer)
            return false;
        uint64_t away = distance(place.offset, bounds->expected);
        if (found == anchor && away >= inner && away < outer)
            consider(candidates, place, bounds->expected);
        offset = place.offset + 1;
    }
    return true;
}

/* Looks ever further from the expected place. An empty part has the anchor of the next, so the first one will do. */
static bool find_run(Search *search, Run *run, const Bounds *bounds)
{
    bool seen_all = false;
    for (uint64_t inner = 0, outer = FIRST_RADIUS; !seen_all && !search->error; inner = outer, outer *= WIDENING) {
        Candidates candidates = {0};
        seen_all = collect(search, bounds, run->parts->range.anchor, inner, outer, &candidates);
        for (size_t i = 0; i < candidates.count && !search->error; i++)
            if (try_run(search, run, candidates.places[i]))
                return true;
    }
    return false;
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

static bool place_pinned(Search *search, Run *runs, size_t count)
{
    const Run *placed = runs;
    for (Run *run = runs + 1; run < runs + count; run++) {
        if (!is_pinned(run))
            continue;
        search->suspect = run->parts;
        Bounds bounds = {placed->end, INPUT_END, expected_start(run, placed)};
        if (!(run->size ? find_run(search, run, &bounds) : place_at_next_record(search, run, placed->end, INPUT_END)))
            return false;
        placed = run;
    }
    return true;
}

/* A part may have come further than we are told, if its database has the checkpoint. So even one that seems to have
 * consumed nothing starts at the same record as before; or, if that is the mended one, leaves the part before it as
 * long as it was. */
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
        if (!find_run(search, run, &bounds) &&
            (search->error || !place_at_next_record(search, run, bounds.lowest, bounds.expected)))
            return false;
    }
    return true;
}

bool input_relocate(Input *input, const InputFormat *format, InputPart *parts, size_t count, GError **error)
{
    g_autoptr(GArray) gathered = gather_runs(parts, count);
    Run *runs = &g_array_index(gathered, Run, 0);
    Search search = {.input = input, .format = format, .suspect = parts};
    bool placed = try_run(&search, runs, input_place(input)) && place_pinned(&search, runs, gathered->len) &&
                  place_loose(&search, runs, gathered->len);
    hasher_clear(&search.hasher);
    if (search.error)
        g_propagate_error(error, search.error);
    else if (!placed)
        input_fail_changed(input, search.suspect->range.start.line, &search.suspect->position, error);
    return placed && !search.error;
}
