/* Substitution, and what is read through it: settings, error classes and the graph. */
#include <string.h>

#include "common/value.h"
#include "jsl/graph.h"
#include "jsl/settings.h"

static const char job_xml[] =
    "<job id='j' version='2.0' restartable='FALSE'><properties>"
    "<property name='early' value=\"[#{jobProperties['dir']}]\"/>"
    "<property name='dir' value='old'/><property name='dir' value='/job'/>"
    "<property name='url' value=\"u:#{jobParameters['key']}\"/>"
    "<property name='holed' value=\"#{jobParameters['none']}/x\"/>"
    "<property name=\"#{jobParameters['day']}.limit\">1\n&lt;2</property>"
    "</properties><step id='s' start-limit=\"#{jobProperties['n']}?:4;\" next='f'><properties>"
    "<property name='dir' value=\"#{jobProperties['dir']}/step\"/><property name='n' value='3'/>"
    "<property name='share' value=\"#{partitionPlan['file']}\"/>"
    "<property name='batch.workers' value='gpu, eu'/><property name='batch.timeout' value='2m'/>"
    "</properties><chunk skip-limit='0' retry-limit=\"#{jobParameters['none']}\"><reader ref='r'/><writer ref='w'/>"
    "<skippable-exception-classes><include class='java.lang.Exception'/><include class='a.b.c'/><include class='t'/>"
    "<exclude class='a.b'/><exclude class='t'/></skippable-exception-classes></chunk>"
    "<partition><plan partitions=\"#{jobProperties['n']}\">"
    "<properties partition='1'><property name='file' value=\"#{jobProperties['dir']}/b&amp;c\"/></properties>"
    "<properties partition=\"#{jobProperties['none']}?:2;\"><property name='file' value='c'/></properties>"
    "</plan></partition><stop on='\"\\*' restart='f'/></step>"
    "<flow id='f'><step id='t'><batchlet><script/></batchlet></step></flow></job>";

static JslJob *job;
static JslBindings bindings;

/* In `spans`, data stands in <...> and a secret in {...}. All are resolved in partition 1 of the step. */
static const struct Case {
    const char *name, *template, *spans, *gap;
    bool per_partition;
} cases[] = {
    {"plain", "a # {b} ?: c;", .spans = "a # {b} ?: c;"},
    {"parameter", "x-#{jobParameters['day']}.csv", .spans = "x-<mon>.csv"},
    {"undefined", "a#{jobParameters['none']}b", "a<>b", .gap = "#{jobParameters['none']}"},
    {"each-has-its-default", "#{jobParameters['x']}?:a;-#{jobParameters['y']}?:b;.txt", .spans = "<a>-<b>.txt"},
    {"unused-default", "#{jobParameters['day']}?:sun;!", .spans = "<mon>!"},
    {"default-for-empty", "#{jobParameters['empty']}?:#{jobParameters['day']}s;", .spans = "<mons>"},
    {"empty-default-is-no-gap", "#{jobParameters['none']}?:;", .spans = "<>"},
    {"never-rescanned", "#{jobParameters['sly']}", .spans = "<#{jobParameters['day']}>"},
    {"inner-hides-outer", "#{jobProperties['dir']}", .spans = "</job/step>"},
    {"later-is-unseen", "#{jobProperties['early']}", "<[]>", .gap = "#{jobProperties['dir']}"},
    {"computed-name-and-text", "#{jobProperties['mon.limit']}", .spans = "<1\n<2>"},
    {"secret-through-property", "#{jobProperties['url']}", .spans = "<u:>{hush}"},
    {"gap-through-property", "#{jobProperties['holed']}", "</x>", .gap = "#{jobParameters['none']}"},
    {"setting-beats-environment", "#{systemProperties['A']} #{systemProperties['B']}", .spans = "<set> <env>"},
    {"separator", "#{systemProperties['file.separator']}", .spans = "</>"},
    {"context", "#{jobContext['name']} #{jobContext['instanceId']} #{jobContext['rows']}", .spans = "<j> <4> <12>"},
    {"plan", "#{partitionPlan['file']}", "</job/step/b&c>", .per_partition = true},
    {"plan-through-property", "#{jobProperties['share']}", "</job/step/b&c>", .per_partition = true},
};

static void check_case(const void *row)
{
    static const char *const opening[] = {[JSL_LITERAL] = "", [JSL_DATA] = "<", [JSL_SECRET] = "{"};
    static const char *const closing[] = {[JSL_LITERAL] = "", [JSL_DATA] = ">", [JSL_SECRET] = "}"};
    const struct Case *c = row;
    g_autoptr(JslScope) job_scope = jsl_scope_new(job, &bindings);
    g_autoptr(JslScope) scope = jsl_scope_enter_partition(job_scope, job->elements->pdata[0], 1, NULL, 0);
    g_autoptr(JslResolved) resolved = jsl_resolve(scope, (JslText){(char *)c->template, 1});
    g_autoptr(GString) spans = g_string_new(NULL);
    for (size_t i = 0; i < resolved->spans->len; i++) {
        JslSpan span = g_array_index(resolved->spans, JslSpan, i);
        g_string_append_printf(spans, "%s%.*s%s", opening[span.kind], (int)span.length, resolved->text + span.start,
                               closing[span.kind]);
    }
    g_assert_cmpstr(spans->str, ==, c->spans);
    g_assert_cmpstr(resolved->gap, ==, c->gap);
    g_assert_cmpint(resolved->per_partition, ==, c->per_partition);
}

static void each_partition_has_its_entry(void)
{
    const char *const shares[] = {NULL, "/job/step/b&c", "c"};
    g_autoptr(JslScope) job_scope = jsl_scope_new(job, &bindings);
    for (uint32_t i = 0; i < G_N_ELEMENTS(shares); i++) {
        g_autoptr(JslScope) scope = jsl_scope_enter_partition(job_scope, job->elements->pdata[0], i, NULL, 0);
        const JslResolved *share = jsl_scope_property(scope, "share");
        g_assert_cmpstr(share ? share->text : NULL, ==, shares[i]);
    }
}

static void the_unknown_takes_no_default(void)
{
    g_autoptr(JslScope) scope = jsl_scope_new(job, &(JslBindings){.unknown = JSL_ALL_SOURCES});
    g_autoptr(JslResolved) resolved =
        jsl_resolve(scope, (JslText){"a-#{jobParameters['x']}?:#{partitionPlan['p']};", 1});
    g_assert_true(resolved->unknown && resolved->per_partition && !resolved->gap);
    g_assert_cmpstr(resolved->text, ==, "a-*");
}

static void settings_are_resolved(void)
{
    const JslElement *step = job->elements->pdata[0];
    g_autoptr(JslScope) scope = jsl_scope_new(job, &bindings);
    JslJobSettings of_job;
    g_auto(JslStepSettings) of_step = {0};
    JslChunkSettings of_chunk;
    g_assert_true(jsl_job_settings(job, scope, &of_job, NULL));
    g_assert_true(jsl_step_settings(step, scope, &of_step, NULL));
    g_assert_true(jsl_chunk_settings(step->chunk, scope, &of_chunk, NULL));
    g_assert_false(of_job.restartable);
    g_assert_cmpint(of_job.concurrency, ==, JSL_NO_LIMIT);
    g_assert_cmpint(of_step.start_limit, ==, 4); /* a step's attributes do not see its properties */
    g_assert_cmpint(of_step.threads, ==, 3);
    g_assert_cmpint(of_step.timeout, ==, 120000);
    g_assert_cmpstrv(of_step.labels, ((const char *[]){"gpu", "eu", NULL}));
    g_assert_cmpint(of_chunk.item_count, ==, 10);
    g_assert_cmpint(of_chunk.skip_limit, ==, 0);
    g_assert_cmpint(of_chunk.retry_limit, ==, JSL_NO_LIMIT);
}

static void the_longest_class_decides(void)
{
    const struct {
        const char *raised;
        bool skipped;
    } rows[] = {{"x", true}, {"a.b", false}, {"a.b.x", false}, {"a.b.c.d", true}, {"a.bc", true}, {"t", false}};
    const JslElement *step = job->elements->pdata[0];
    g_autoptr(JslScope) scope = jsl_scope_new(job, &bindings);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        g_assert_cmpint(jsl_classes_accept(&step->chunk->skippable, scope, rows[i].raised), ==, rows[i].skipped);
    g_assert_false(jsl_classes_accept(&step->chunk->retryable, scope, "x"));
}

static void patterns_match_whole_statuses(void)
{
    const struct {
        const char *pattern, *status;
        bool matches;
    } rows[] = {{"*", "", true},     {"", "", true},        {"RC?", "RCé", true},    {"RC?", "RC12", false},
                {"ok", "OK", false}, {"a.c", "abc", false}, {"*1*2", "x1y12", true}, {"?", "\xff", true}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        g_assert_cmpint(jsl_pattern_matches(rows[i].pattern, rows[i].status), ==, rows[i].matches);
}

static void the_graph_is_drawn(void)
{
    g_autofree char *text = jsl_graph_text(job);
    g_assert_cmpstr(text, ==,
                    "job j\n"
                    "  step s: r > w, partitions: #{jobProperties['n']}\n"
                    "    on \"\\* -> stop the job, restart at f\n"
                    "    otherwise -> f\n"
                    "  flow f\n"
                    "    step t: (script)\n");
    g_autofree char *dot = jsl_graph_dot(job);
    g_assert_nonnull(strstr(dot, "\"s\" -> \"1\" [label=\"\\\"\\\\*\"];\n  \"s\" -> \"f\";\n"));
}

static void add_parameter(Inputs *inputs, const char *name, const char *value, bool secret)
{
    Parameter *parameter = message_new(&parameter__descriptor);
    parameter->name = g_strdup(name);
    parameter->value = g_strdup(value);
    parameter->secret = secret;
    APPEND(inputs, parameters, parameter);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_autoptr(GError) error = NULL;
    job = jsl_parse("j.xml", job_xml, strlen(job_xml), &error);
    g_assert_no_error(error);

    g_autoptr(Inputs) inputs = message_new(&inputs__descriptor);
    add_parameter(inputs, "day", "mon", false);
    add_parameter(inputs, "empty", "", false);
    add_parameter(inputs, "sly", "#{jobParameters['day']}", false);
    add_parameter(inputs, "key", "hush", true);
    APPEND(inputs, settings, pair_new("A", "set"));
    g_auto(Arena) arena = {0};
    BatchValue persistent = value_map(&arena, 1);
    value_map_add(&persistent, "rows", batch_int(12));
    bindings = (JslBindings){.inputs = inputs,
                             .environment = (char *[]){"A=env", "B=env", NULL},
                             .instance_id = 4,
                             .job_persistent = value_pack(&arena, &persistent)};

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat("/jsl/substitution/", cases[i].name, NULL);
        g_test_add_data_func(path, &cases[i], check_case);
    }
    g_test_add_func("/jsl/partitions", each_partition_has_its_entry);
    g_test_add_func("/jsl/unknown", the_unknown_takes_no_default);
    g_test_add_func("/jsl/settings", settings_are_resolved);
    g_test_add_func("/jsl/error-classes", the_longest_class_decides);
    g_test_add_func("/jsl/patterns", patterns_match_whole_statuses);
    g_test_add_func("/jsl/graph", the_graph_is_drawn);
    int status = g_test_run();
    jsl_job_free(job);
    return status;
}
