#include "tests/unit/simulation/jobs.h"

enum { DEEPEST = 2, ENOUGH_STEPS = 5 };

typedef struct {
    JobModel *job;
    GString *xml;
    unsigned last_id;
} Draft;

#define ADD(draft, ...) g_string_append_printf((draft)->xml, __VA_ARGS__)

static void add_if(Draft *draft, bool wanted, const char *text)
{
    g_string_append(draft->xml, wanted ? text : "");
}

static StepModel *invent_step(unsigned id, bool reached)
{
    StepModel *step = WORLD_NEW(StepModel);
    g_snprintf(step->id, sizeof step->id, "e%u", id);
    step->reached = reached;
    step->body = between(BATCHLET, TRANSACTIONAL_WRITER);
    step->division = between(UNDIVIDED, step->body == BATCHLET ? BY_MAPPER : BY_AUTO_MAPPER);
    bool divided = step->division != UNDIVIDED;
    step->partitions = divided ? between(1, MOST_PARTITIONS) : 1;
    step->threads = step->division == BY_AUTO_MAPPER ? step->partitions : between(1, step->partitions);
    step->items = step->body == BATCHLET ? 1 : between(1, MOST_ITEMS);
    step->pace = one_in(3) ? LEASE / 3 : LEASE / 30;
    step->analyzer = divided && !one_in(3);
    step->reducer = divided && one_in(2);
    step->listener = one_in(3);
    step->idempotent = one_in(3);
    step->labelled = one_in(6);
    step->timed = one_in(5);
    step->starts_again = one_in(8);
    step->overrides = step->division == BY_MAPPER && one_in(5);
    step->local_target = step->body == TRANSACTIONAL_WRITER && one_in(4);
    step->shared_file = step->body == STAGED_WRITER && one_in(4);
    return step;
}

static void add_partition(Draft *draft, const StepModel *step)
{
    ADD(draft, "<partition>");
    if (step->division == BY_PLAN)
        ADD(draft, "<plan partitions='%u' threads='%u'/>", step->partitions, step->threads);
    else
        ADD(draft, "<mapper ref='%s'/>", step->division == BY_MAPPER ? "mapper" : "autoMapper");
    add_if(draft, step->analyzer, "<collector ref='collector'/><analyzer ref='analyzer'/>");
    add_if(draft, step->reducer, "<reducer ref='reducer'/>");
    ADD(draft, "</partition>");
}

/* Leaves the element open for its transitions. */
static void open_step(Draft *draft, unsigned id, bool reached, const char *next)
{
    StepModel *step = invent_step(id, reached);
    g_ptr_array_add(draft->job->steps, step);
    ADD(draft, "<step id='%s'%s%s><properties>", step->id, next,
        step->starts_again ? " allow-start-if-complete='true'" : "");
    add_if(draft, step->idempotent, "<property name='batch.idempotent' value='true'/>");
    add_if(draft, step->labelled, "<property name='batch.workers' value='" LABEL "'/>");
    add_if(draft, step->timed, "<property name='batch.timeout' value=\"#{jobParameters['timeout']}\"/>");
    ADD(draft, "</properties>");
    add_if(draft, step->listener, "<listeners><listener ref='listener'/></listeners>");
    ADD(draft, step->body == BATCHLET ? "<batchlet ref='batchlet'/>"
                                      : "<chunk><reader ref='reader'/><writer ref='writer'/></chunk>");
    if (step->division != UNDIVIDED)
        add_partition(draft, step);
}

static void add_sequence(Draft *draft, unsigned depth);

static void add_flow(Draft *draft, unsigned id, const char *next, unsigned depth)
{
    ADD(draft, "<flow id='e%u'%s>\n", id, next);
    add_sequence(draft, depth + 1);
    ADD(draft, "</flow>\n");
}

static void add_element(Draft *draft, unsigned id, unsigned next_id, unsigned depth)
{
    g_autofree char *next = next_id ? g_strdup_printf(" next='e%u'", next_id) : g_strdup("");
    bool may_nest = depth < DEEPEST && draft->job->steps->len < ENOUGH_STEPS;
    if (may_nest && one_in(8)) {
        add_flow(draft, id, next, depth);
    } else if (may_nest && one_in(5)) {
        ADD(draft, "<split id='e%u'%s>\n", id, next);
        for (unsigned flows = between(2, 3); flows > 0; flows--)
            add_flow(draft, ++draft->last_id, "", depth);
        ADD(draft, "</split>\n");
    } else if (depth == 0 && next_id && one_in(10)) {
        draft->job->stops_itself = true;
        open_step(draft, id, true, "");
        ADD(draft, "<stop on='COMPLETED' restart='e%u'/></step>\n", next_id);
    } else {
        open_step(draft, id, true, next);
        ADD(draft, "</step>\n");
    }
}

/* Every decider answers ONWARD, so the detour is never to be taken. */
static void add_decision(Draft *draft, unsigned id, unsigned next_id)
{
    unsigned detour = ++draft->last_id;
    ADD(draft, "<decision id='e%u' ref='decider'><next on='ONWARD' to='e%u'/><next on='*' to='e%u'/></decision>\n", id,
        next_id, detour);
    open_step(draft, detour, false, "");
    ADD(draft, "</step>\n");
}

static void add_sequence(Draft *draft, unsigned depth)
{
    unsigned id = ++draft->last_id;
    for (unsigned left = between(1, depth ? 2 : 3); left > 0; left--) {
        unsigned next_id = left > 1 ? ++draft->last_id : 0;
        unsigned decision = next_id && one_in(3) ? ++draft->last_id : 0;
        /* A restart cannot begin at a decision. */
        add_element(draft, id, decision ? decision : next_id, decision ? MAX(depth, 1) : depth);
        if (decision)
            add_decision(draft, decision, next_id);
        id = next_id;
    }
}

static Binary bundle_of(GString *xml)
{
    BundleFile file = BUNDLE_FILE__INIT;
    file.path = "job.xml";
    file.content = (Binary){xml->len, (uint8_t *)xml->str};
    Bundle bundle = BUNDLE__INIT;
    bundle.job_path = file.path;
    bundle.n_files = 1;
    bundle.files = &(BundleFile *){&file};
    Binary packed = {0};
    packed.data = world_keep(g_bytes_unref_to_data(message_pack(&bundle), &packed.len), g_free);
    return packed;
}

JobModel *job_invent(unsigned number)
{
    JobModel *job = WORLD_NEW(JobModel);
    g_snprintf(job->id, sizeof job->id, "job%u", number);
    job->steps = world_list();
    job->concurrency = between(0, 2);
    g_autoptr(GString) xml = g_string_new(NULL);
    Draft draft = {job, xml, 0};
    ADD(&draft, "<job id='%s' version='2.0'>\n", job->id);
    if (job->concurrency)
        ADD(&draft, "<properties><property name='batch.concurrency' value='%u'/></properties>\n", job->concurrency);
    add_if(&draft, one_in(2), "<listeners><listener ref='listener'/></listeners>\n");
    add_sequence(&draft, 0);
    ADD(&draft, "</job>");
    trace("%s", xml->str);
    FOR_EACH (const StepModel, step, job->steps)
        trace("%s has a body of kind %d, and %u partitions of %u items", step->id, step->body, step->partitions,
              step->items);
    job->bundle = bundle_of(xml);
    return job;
}

const StepModel *job_step(const JobModel *job, const char *id)
{
    FOR_EACH (const StepModel, step, job->steps)
        if (g_strcmp0(step->id, id) == 0)
            return step;
    return NULL;
}
