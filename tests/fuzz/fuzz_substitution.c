/* Any document is checked without harm, and in one that is accepted, a secret is always marked as one.
 *
 * The input is a line with a parameter's value, a line with a template, and then the job XML. */
#include "common/value.h"
#include "jsl/check.h"
#include "jsl/graph.h"
#include "tests/fuzz/fuzz.h"

/* XML cannot hold this byte, so it can only have come from the secret. */
#define SECRET "\1"

static void check_spans(const JslResolved *resolved)
{
    size_t end = 0;
    for (guint i = 0; i < resolved->spans->len; i++) {
        const JslSpan *span = &g_array_index(resolved->spans, JslSpan, i);
        g_assert_cmpuint(span->start, ==, end);
        g_assert_true(span->kind == JSL_SECRET || !memchr(resolved->text + span->start, *SECRET, span->length));
        end += span->length;
    }
    g_assert_cmpuint(end, ==, strlen(resolved->text));
}

static void check_site(const JslSite *site, void *context)
{
    const GPtrArray *properties = jsl_scope_properties(site->scope);
    check_spans(site->ref);
    for (guint i = 0; i < properties->len; i++)
        check_spans(properties->pdata[i]);
}

static void check_step(const JslJob *job, const JslBindings *bindings, const JslElement *step)
{
    g_autoptr(JslScope) job_scope = jsl_scope_new(job, bindings);
    g_autoptr(JslScope) scope = step->partition ? jsl_scope_enter_partition(job_scope, step, 1, NULL, 0)
                                                : jsl_scope_enter(job_scope, step->properties);
    if (!step->chunk)
        return;
    jsl_partitions_read_alike(job, bindings, step);
    jsl_classes_accept(&step->chunk->skippable, scope, "batch.data.parse");
}

static void check_job(const char *xml, size_t size, JslBindings bindings)
{
    g_auto(JslFaults) faults = {.file = "job.xml"};
    g_autoptr(JslJob) job = jsl_read(xml, size, &faults);
    bool accepted = job && faults.count == 0;
    if (job)
        jsl_check(job, &(JslBindings){.unknown = JSL_ALL_SOURCES}, NULL, NULL, &faults);
    g_autoptr(GError) error = NULL;
    jsl_faults_none(&faults, &error);
    if (!accepted)
        return;
    jsl_check(job, &bindings, check_site, NULL, &faults);
    g_free(jsl_graph_text(job));
    g_free(jsl_graph_dot(job));
    for (guint i = 0; i < job->all_elements->len; i++) {
        const JslElement *element = job->all_elements->pdata[i];
        if (element->kind == JSL_STEP)
            check_step(job, &bindings, element);
    }
}

static char *take_text(BatchBytes *rest)
{
    return g_strdelimit(take_string(rest), SECRET, '?');
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    BatchBytes rest = {(const char *)data, size};
    g_autofree char *value = take_text(&rest), *template = take_text(&rest);
    Parameter plain = PARAMETER__INIT, secret = PARAMETER__INIT, *parameters[] = {&plain, &secret};
    plain.name = "p";
    plain.value = value;
    secret.name = "s";
    secret.value = SECRET;
    secret.secret = true;
    Inputs inputs = INPUTS__INIT;
    inputs.n_parameters = G_N_ELEMENTS(parameters);
    inputs.parameters = parameters;
    JslBindings bindings = {.inputs = &inputs, .environment = (char *[]){"E=e", NULL}, .instance_id = 1};
    check_job(rest.data, rest.size, bindings);

    /* Changing a template within XML mostly breaks the XML, so one is also put into a document that is sound. */
    g_autofree char *xml = g_strdup_printf(
        "<job id='j' version='2.0'><properties><property name='a'><![CDATA[%s]]></property></properties>"
        "<step id='t'><batchlet ref='b'><properties><property name='a'><![CDATA[%s]]></property></properties>"
        "</batchlet></step></job>",
        template, template);
    check_job(xml, strlen(xml), bindings);
    return 0;
}
