/* Faults of job XML, as the parser and the check report them. */
#include <string.h>

#include "common/limits.h"
#include "jsl/check.h"

#define JOB(body) "<job id='j' version='2.0'>" body "</job>"
#define TASK "<batchlet ref='b'/>"
#define STEP(id, attributes, more) "<step id='" id "' " attributes ">" TASK more "</step>"
#define A STEP("a", "", "")
#define CHUNK(attributes) "<step id='a'><chunk " attributes "><reader ref='r'/><writer ref='w'/></chunk></step>"
#define PROPERTY(name, value) "<properties><property name='" name "' value=\"" value "\"/></properties>"
#define PLAN(attributes, entries) STEP("a", "", "<partition><plan " attributes ">" entries "</plan></partition>")
#define DECLARE_INPUT "<parameters><parameter name='input'/></parameters>"
#define SKIP(class)                                                                                             \
    "<step id='a'><chunk><reader ref='r'/><writer ref='w'/><skippable-exception-classes><include class='" class \
        "'/></skippable-exception-classes></chunk></step>"

/* `faults` is a pattern for the whole message; empty for a sound job. */
static const struct Case {
    const char *name, *xml, *faults;
} cases[] = {
    {"no-namespace", JOB(A), ""},
    {"old-namespace", "<job id='j' version='1.0' xmlns='http://xmlns.jcp.org/xml/ns/javaee'>" A "</job>", ""},
    {"prefix-and-schema-location",
     "<b:job id='j' version='2.0' xmlns:b='https://jakarta.ee/xml/ns/jakartaee' xsi:schemaLocation='x y' "
     "xmlns:xsi='http://www.w3.org/2001/XMLSchema-instance'><b:step id='a'><b:batchlet ref='b'/></b:step></b:job>",
     ""},
    {"unreachable-step", JOB(A STEP("b", "", "")), ""},
    {"loop-through-a-transition", JOB(STEP("a", "next='b'", "") STEP("b", "", "<next on='AGAIN' to='a'/>")), ""},
    {"unknown-target-is-left", JOB(STEP("a", "next=\"#{jobParameters['x']}\"", "")), ""},
    {"unknown-number-is-left", JOB(CHUNK("item-count=\"#{jobParameters['x']}?:none;\"")), ""},
    {"batch-property-for-a-script", JOB(PROPERTY("batch.owner", "x") A), ""},
    {"own-batch-property", JOB(PROPERTY("batch.size", "5") CHUNK("item-count=\"#{jobProperties['batch.size']}\"")), ""},
    {"plan-may-shrink", JOB(PLAN("partitions=\"#{jobProperties['n']}?:1;\"", "<properties partition='1'/>")), ""},

    {"empty-file", "", "j.xml:1: the file is empty"},
    {"unclosed-tag", "<job id='j' version='2.0'>\n<step>\n</job>", "j.xml:3: this is not well-formed XML: *"},
    {"bare-less-than", JOB("<step id='a'><batchlet><script>\nx = 1 < 2</script></batchlet></step>"),
     "j.xml:2: *CDATA*"},
    {"doctype", "\n<!DOCTYPE job [<!ENTITY x 'y'>]>" JOB(A), "j.xml:2: a DOCTYPE is not allowed\nhint: *"},
    {"other-root", "<beans/>", "j.xml:1: the document is a <beans>, not a <job>\nhint: Spring*"},
    {"other-namespace", "<job xmlns='urn:x'/>", "j.xml:1: the namespace \"urn:x\" *"},
    {"other-version", "<job id='j' version='3'>" A "</job>", "j.xml:1: the version must be 1.0 or 2.0, not \"3\""},
    {"foreign-element", JOB(STEP("a", "", "<v:cache xmlns:v='urn:v'/>")),
     "j.xml:1: <cache> is an extension from \"urn:v\"*"},
    {"inheritance", JOB(STEP("a", "parent='p'", "")), "*no attribute \"parent\"\nhint: Inheritance*"},
    {"misspelt-element", JOB("<step id='a'>\n<batchlett ref='b'/></step>"),
     "j.xml:2: <step> cannot hold <batchlett>\nhint: Did you mean \"batchlet\"?"},
    {"attribute-has-its-own-line", JOB("<step\nid='a'\nnxet='b'\n>" TASK "</step>"),
     "j.xml:3: <step> has no attribute \"nxet\"\nhint: Did you mean \"next\"?"},
    {"order", JOB("<step id='a'>" TASK "\n<listeners/></step>"),
     "j.xml:2: in <step>, <listeners> must come before <batchlet>*"},
    {"two-bodies", JOB(STEP("a", "", TASK)), "j.xml:1: <step> can hold only one <batchlet>*"},
    {"no-body", JOB("<step id='a'/>"), "j.xml:1: <step> needs a <batchlet> or a <chunk>"},
    {"no-writer", JOB("<step id='a'><chunk><reader ref='r'/></chunk></step>"), "j.xml:1: <chunk> needs a <writer>"},
    {"ref-and-script", JOB("<step id='a'><batchlet ref='b'><script/></batchlet></step>"),
     "*has both a ref and a <script>*"},
    {"bare-validator", JOB("<parameters><validator/></parameters>" A), "*<validator> needs the attribute \"ref\", or*"},
    {"stray-text", JOB("<step id='a'><batchlet ref='b'>print(1)</batchlet></step>"), "*cannot hold text\nhint: Lua*"},
    {"duplicate-id", JOB(A "\n" A), "j.xml:2: the id \"a\" is already that of the step at line 1"},
    {"id-of-the-job", JOB(STEP("j", "", "")), "j.xml:1: the id \"j\" is already that of the job at line 1\nhint: *"},
    {"misspelt-parameter", JOB(DECLARE_INPUT "\n" PROPERTY("p", "#{jobParameters['inptu']}?:x;") A),
     "j.xml:2: *\"inptu\" is not declared*Did you mean \"input\"?"},
    {"declared-parameter", JOB(DECLARE_INPUT PROPERTY("p", "#{jobParameters['input']}") A), ""},
    {"misspelt-class", JOB(SKIP("batch.date")), "j.xml:1: no error has the class *Did you mean \"batch.data\"?"},
    {"known-class", JOB(SKIP("batch.data.value")), ""},
    {"own-class", JOB(SKIP("batch.payroll")), ""},
    {"own-child-class", JOB(SKIP("batch.data.x")), ""},
    {"malformed-id", JOB(STEP("1st", "", "")), "j.xml:1: \"1st\" cannot be an id*"},
    {"malformed-expression", JOB(PROPERTY("p", "#{jobParameters[x]} y") A), "*\"#{jobParameters[x]}\" is malformed*"},
    {"unknown-operator", JOB(PROPERTY("p", "#{jobParameter['x']}") A), "*Did you mean \"jobParameters\"?"},
    {"endless-default", JOB(PROPERTY("p", "#{jobParameters['x']}?:a") A), "*does not end*"},
    {"nested-default", JOB(PROPERTY("p", "#{jobParameters['x']}?:#{jobParameters['y']}?:a;;") A),
     "*default of its own*"},
    {"line-within-text", JOB("<properties><property name='p'>a\nb\n#{x}</property></properties>" A), "j.xml:3: *"},
    {"parameter-type", JOB("<parameters><parameter name='p' type='integer'/></parameters>" A), "*type \"integer\"*"},
    {"parameter-twice", JOB("<parameters><parameter name='p'/><parameter name='p'/></parameters>" A),
     "*already declared*"},

    {"empty-job", JOB(""), "j.xml:1: job \"j\" has nothing to run"},
    {"empty-flow", JOB("<flow id='f'/>"), "j.xml:1: flow \"f\" has nothing to run"},
    {"decision-first", JOB("<decision id='d' ref='x'/>" A), "*begins with decision \"d\"*"},
    {"missing-target", JOB(STEP("a", "next='reprot'", "") STEP("report", "", "")),
     "*\"reprot\"*Did you mean \"report\"?"},
    {"jump-out-of-flow", JOB("<flow id='f'>" STEP("b", "next='a'", "") "</flow>" A), "*which belongs to job \"j\"*"},
    {"branch-with-next", JOB("<split id='s'><flow id='f' next='a'>" STEP("b", "", "") "</flow></split>" A),
     "*is a branch*"},
    {"loop", JOB(STEP("a", "next='b'", "") "\n" STEP("b", "next='a'", "")), "j.xml:2: *closes a loop*"},
    {"restart-inside-flow", JOB("<flow id='f'>" STEP("a", "", "<stop on='*' restart='a'/>") "</flow>"),
     "*cannot begin at \"a\"*"},
    {"item-count", JOB(CHUNK("item-count='0'")), "*item-count must be a whole number from 1 *"},
    {"policy", JOB(CHUNK("checkpoint-policy='custom'")), "*needs a <checkpoint-algorithm>"},
    {"switch", JOB(STEP("a", "allow-start-if-complete='yes'", "")), "*must be true or false, not \"yes\""},
    {"partition-out-of-range", JOB(PLAN("partitions='2'", "<properties partition='2'/>")), "*has no partition 2*"},
    {"partition-twice", JOB(PLAN("", "<properties partition='0'/><properties partition='0'/>")), "*already has*"},
    {"auto-mapped-batchlet", JOB(STEP("a", "", "<partition><mapper ref='autoMapper'/></partition>")),
     "*has no <chunk>*"},
    {"misspelt-setting", JOB(PROPERTY("batch.concurency", "1") A), "*Did you mean \"batch.concurrency\"?"},
    {"misplaced-setting", JOB(PROPERTY("batch.timeout", "1s") A), "*properties of a <step>."},
    {"reserved-name", JOB(PROPERTY("jakarta.batch.x", "1") A), "*reserves"},
    {"all-at-once-by-line", JOB(STEP("z", "next='gone'", "") "\n" CHUNK("size='1'\nskip-limit='-1'")),
     "j.xml:1: *\"gone\"*\nj.xml:2: *\"size\"*\nj.xml:3: skip-limit *"},
};

static void assert_faults(const char *xml, const char *pattern)
{
    g_auto(JslFaults) faults = {.file = "j.xml"};
    g_autoptr(JslJob) job = jsl_read(xml, strlen(xml), &faults);
    if (job)
        jsl_check(job, &(JslBindings){.unknown = JSL_ALL_SOURCES}, NULL, NULL, &faults);
    g_autoptr(GError) error = NULL;
    const char *message = jsl_faults_none(&faults, &error) ? "" : error->message;
    if (!g_pattern_match_simple(pattern, message))
        g_assert_cmpstr(message, ==, pattern);
}

static void check_case(const void *row)
{
    const struct Case *c = row;
    assert_faults(c->xml, c->faults);
}

static void lines_stay_exact_in_a_long_file(void)
{
    g_autofree char *gap = g_strnfill(70000, '\n');
    g_autofree char *xml = g_strdup_printf(JOB("%s<step id='a'/>"), gap);
    assert_faults(xml, "j.xml:70001: *");
}

static void nesting_is_limited(void)
{
    g_autoptr(GString) xml = g_string_new("<job>");
    for (int i = 0; i < 100000; i++)
        g_string_append(xml, "<flow>");
    assert_faults(xml->str, "j.xml:1: elements are nested more than 100 deep");
}

static void size_is_limited(void)
{
    g_autofree char *xml = g_strnfill(MAX_JOB_FILE_SIZE + 1, ' ');
    assert_faults(xml, "j.xml: the file is larger than 16 MiB");
}

static void doubling_properties_are_limited(void)
{
    g_autoptr(GString) xml = g_string_new("<job id='j' version='2.0'><properties><property name='p0' value='ab'/>");
    for (int i = 0; i < 200; i++)
        g_string_append_printf(xml, "\n<property name='p%d' value=\"#{jobProperties['p%d']}#{jobProperties['p%d']}\"/>",
                               i + 1, i, i);
    assert_faults(g_string_append(xml, "</properties>" A "</job>")->str, "j.xml:24: *take more than 32 MiB");
}

static void the_list_of_faults_is_limited(void)
{
    g_autoptr(GString) xml = g_string_new("<job id='j' version='2.0'>" A);
    for (int i = 0; i < MAX_LISTED_FAULTS + 7; i++)
        g_string_append(xml, "\n<x/>");
    assert_faults(g_string_append(xml, "</job>")->str, "*\nj.xml: and 7 more faults");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat("/jsl/check/", cases[i].name, NULL);
        g_test_add_data_func(path, &cases[i], check_case);
    }
    g_test_add_func("/jsl/limits/lines", lines_stay_exact_in_a_long_file);
    g_test_add_func("/jsl/limits/nesting", nesting_is_limited);
    g_test_add_func("/jsl/limits/size", size_is_limited);
    g_test_add_func("/jsl/limits/expansion", doubling_properties_are_limited);
    g_test_add_func("/jsl/limits/faults", the_list_of_faults_is_limited);
    return g_test_run();
}
