#include "jsl/grammar.h"

#include <string.h>

#include "common/suggest.h"

enum { MOST_ATTRIBUTES = 8, MOST_CHILDREN = 10, ANYWHERE = 0 };

typedef enum { OPTIONAL, REQUIRED, MANY } Occurrence;

/* Children come in rising order of place. Those that share a place may mix if they are MANY, and are alternatives if
 * not. */
typedef struct {
    const char *name;
    unsigned place;
    Occurrence occurs;
} ChildRule;

typedef struct {
    const char *name;
    size_t required; /* how many of the attributes, from the first */
    const char *attributes[MOST_ATTRIBUTES + 1];
    ChildRule children[MOST_CHILDREN + 1];
    bool holds_text;
} Rule;

// clang-format off
#define ELEMENTS(place) {"step", place, MANY}, {"flow", place, MANY}, {"split", place, MANY}, {"decision", place, MANY}
#define TRANSITIONS(place) {"next", place, MANY}, {"end", place, MANY}, {"fail", place, MANY}, {"stop", place, MANY}
#define SCRIPT {"script", ANYWHERE, OPTIONAL}
#define ARTIFACT(name) {name, 0, {"ref"}, .children = {{"properties", 1, OPTIONAL}, SCRIPT}}
#define CLASSES(name) {name, .children = {{"include", 1, MANY}, {"exclude", 2, MANY}}}

static const Rule rules[] = {
    {"property", 1, {"name", "value"}, .holds_text = true},
    {"properties", 0, {"partition"}, .children = {{"property", 1, MANY}}},
    {"job", 2, {"id", "version", "restartable"},
     .children = {{"parameters", ANYWHERE, OPTIONAL}, {"properties", 1, OPTIONAL}, {"listeners", 2, OPTIONAL},
                  ELEMENTS(3)}},
    {"step", 1, {"id", "next", "start-limit", "allow-start-if-complete"},
     .children = {{"properties", 1, OPTIONAL}, {"listeners", 2, OPTIONAL}, {"batchlet", 3, REQUIRED},
                  {"chunk", 3, REQUIRED}, {"partition", 4, OPTIONAL}, TRANSITIONS(5)}},
    {"flow", 1, {"id", "next"}, .children = {ELEMENTS(1), TRANSITIONS(2)}},
    {"split", 1, {"id", "next"}, .children = {{"flow", 1, MANY}}},
    {"decision", 1, {"id", "ref"}, .children = {{"properties", 1, OPTIONAL}, SCRIPT, TRANSITIONS(2)}},
    {"next", 2, .attributes = {"on", "to"}},
    {"end", 1, .attributes = {"on", "exit-status"}},
    {"fail", 1, .attributes = {"on", "exit-status"}},
    {"stop", 1, .attributes = {"on", "exit-status", "restart"}},
    {"chunk", 0, {"checkpoint-policy", "item-count", "time-limit", "skip-limit", "retry-limit"},
     .children = {{"properties", ANYWHERE, OPTIONAL}, {"reader", 1, REQUIRED}, {"processor", 2, OPTIONAL},
                  {"writer", 3, REQUIRED}, {"checkpoint-algorithm", 4, OPTIONAL},
                  {"skippable-exception-classes", 5, OPTIONAL}, {"retryable-exception-classes", 6, OPTIONAL},
                  {"no-rollback-exception-classes", 7, OPTIONAL}}},
    CLASSES("skippable-exception-classes"), CLASSES("retryable-exception-classes"),
    CLASSES("no-rollback-exception-classes"),
    {"include", 1, .attributes = {"class"}},
    {"exclude", 1, .attributes = {"class"}},
    {"partition", .children = {{"mapper", 1, OPTIONAL}, {"plan", 1, OPTIONAL}, {"collector", 2, OPTIONAL},
                               {"analyzer", 3, OPTIONAL}, {"reducer", 4, OPTIONAL}}},
    {"plan", 0, {"partitions", "threads"}, .children = {{"properties", 1, MANY}}},
    {"listeners", .children = {{"listener", 1, MANY}}},
    {"parameters", .children = {{"parameter", 1, MANY}, {"validator", 1, MANY}}},
    {"parameter", 1,
     .attributes = {"name", "type", "required", "default", "pattern", "identifying", "secret", "description"}},
    {"script", .holds_text = true},
    ARTIFACT("batchlet"), ARTIFACT("reader"), ARTIFACT("processor"), ARTIFACT("writer"), ARTIFACT("listener"),
    ARTIFACT("checkpoint-algorithm"), ARTIFACT("mapper"), ARTIFACT("collector"), ARTIFACT("analyzer"),
    ARTIFACT("reducer"), ARTIFACT("validator"),
};
// clang-format on

#define INHERITANCE "Inheritance is an extension of JBeret and Spring Batch. Write the element out in full."
#define SCRIPTING "That is JBeret's scripting. Here a <script> holds Lua, and a ref names a .lua file."

/* Advice for what people bring from other products. */
static const struct {
    const char *name, *hint;
} foreign_names[] = {
    {"parent", INHERITANCE},
    {"abstract", INHERITANCE},
    {"jsl-name", INHERITANCE},
    {"merge", INHERITANCE},
    {"type", SCRIPTING},
    {"src", SCRIPTING},
    {"tasklet", "That is Spring Batch's own XML. Put a <batchlet> or <chunk> directly in the <step>."},
    {"commit-interval", "That is Spring Batch's name for item-count."},
};

static const char *const namespaces[] = {"https://jakarta.ee/xml/ns/jakartaee", "http://xmlns.jcp.org/xml/ns/javaee",
                                         NULL};

static bool is_ours(const XmlNode *node)
{
    return !node->namespace || g_strv_contains(namespaces, node->namespace);
}

static const Rule *rule_for(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        if (g_str_equal(rules[i].name, name))
            return &rules[i];
    return NULL;
}

static const ChildRule *child_rule(const Rule *rule, const char *name)
{
    for (const ChildRule *child = rule->children; child->name; child++)
        if (g_str_equal(child->name, name))
            return child;
    return NULL;
}

static char *hint_for_unknown(const char *name, const char *const *choices, const char *intro)
{
    for (size_t i = 0; i < G_N_ELEMENTS(foreign_names); i++)
        if (g_str_equal(foreign_names[i].name, name))
            return g_strconcat("\nhint: ", foreign_names[i].hint, NULL);
    return jsl_hint_choices(name, choices, intro);
}

static void check_attributes(const XmlNode *node, const Rule *rule, JslFaults *faults)
{
    for (size_t i = 0; i < node->attribute_count; i++) {
        const XmlAttribute *given = &node->attributes[i];
        if (given->namespace && !g_str_equal(given->namespace, "http://www.w3.org/2001/XMLSchema-instance")) {
            jsl_fault(faults, given->line, "the attribute \"%s\" is an extension from \"%s\", which is not supported",
                      given->name, given->namespace);
        } else if (!given->namespace && !g_strv_contains(rule->attributes, given->name)) {
            g_autofree char *hint = hint_for_unknown(given->name, rule->attributes, "Its attributes are");
            jsl_fault(faults, given->line, "<%s> has no attribute \"%s\"%s", node->name, given->name, hint);
        }
    }
    for (size_t i = 0; i < rule->required; i++)
        if (!xml_attribute(node, rule->attributes[i]))
            jsl_fault(faults, node->line, "<%s> needs the attribute \"%s\"%s", node->name, rule->attributes[i],
                      g_str_equal(rule->attributes[i], "version") ? "\nhint: Add version=\"2.0\"." : "");
}

/* Returns the rule that the child was probably meant for, or NULL. */
static const ChildRule *refuse_child(const XmlNode *child, const Rule *rule, JslFaults *faults)
{
    const char *names[MOST_CHILDREN + 1];
    for (size_t i = 0; i <= MOST_CHILDREN; i++)
        names[i] = rule->children[i].name;
    g_autofree char *hint = hint_for_unknown(child->name, names, "It can hold");
    jsl_fault(faults, child->line, "<%s> cannot hold <%s>%s", rule->name, child->name, hint);
    const char *meant = suggest(child->name, names);
    return meant ? child_rule(rule, meant) : NULL;
}

static void refuse_second(const XmlNode *child, const XmlNode *first, const Rule *rule, JslFaults *faults)
{
    if (g_str_equal(child->name, first->name))
        jsl_fault(faults, child->line, "<%s> can hold only one <%s>, and has one at line %d", rule->name, child->name,
                  first->line);
    else
        jsl_fault(faults, child->line, "<%s> cannot hold both <%s> and <%s>", rule->name, first->name, child->name);
}

static void check_required_children(const XmlNode *node, const Rule *rule, const bool *filled, JslFaults *faults)
{
    for (const ChildRule *wanted = rule->children; wanted->name; wanted++) {
        if (wanted->occurs != REQUIRED || filled[wanted->place])
            continue;
        if (wanted[1].place == wanted->place) {
            jsl_fault(faults, node->line, "<%s> needs a <%s> or a <%s>", node->name, wanted->name, wanted[1].name);
            wanted++;
        } else {
            jsl_fault(faults, node->line, "<%s> needs a <%s>", node->name, wanted->name);
        }
    }
}

static void check_node(const XmlNode *node, const Rule *rule, JslFaults *faults);

static void check_children(const XmlNode *node, const Rule *rule, JslFaults *faults)
{
    const XmlNode *first_at[MOST_CHILDREN] = {0};
    bool filled[MOST_CHILDREN] = {0}; /* by a misspelt child too, so that one slip is one fault */
    unsigned reached = ANYWHERE;
    FOR_EACH_CHILD (child, node) {
        if (!is_ours(child)) {
            jsl_fault(faults, child->line, "<%s> is an extension from \"%s\", which is not supported", child->name,
                      child->namespace);
            continue;
        }
        const ChildRule *allowed = child_rule(rule, child->name);
        if (!allowed) {
            const ChildRule *meant = refuse_child(child, rule, faults);
            filled[meant ? meant->place : ANYWHERE] = true;
            continue;
        }
        if (allowed->occurs != MANY && first_at[allowed->place])
            refuse_second(child, first_at[allowed->place], rule, faults);
        else if (allowed->place != ANYWHERE && allowed->place < reached)
            jsl_fault(faults, child->line, "in <%s>, <%s> must come before <%s>\nhint: Move it above line %d.",
                      node->name, child->name, first_at[reached]->name, first_at[reached]->line);
        if (!first_at[allowed->place])
            first_at[allowed->place] = child;
        filled[allowed->place] = true;
        reached = MAX(reached, allowed->place);
        check_node(child, rule_for(child->name), faults);
    }
    check_required_children(node, rule, filled, faults);
}

static void check_ref_or_script(const XmlNode *node, JslFaults *faults)
{
    bool has_ref = xml_attribute(node, "ref"), has_script = xml_child(node, "script");
    if (has_ref && has_script)
        jsl_fault(faults, node->line, "<%s> has both a ref and a <script>\nhint: Remove one of them.", node->name);
    if (!has_ref && !has_script)
        jsl_fault(faults, node->line, "<%s> needs the attribute \"ref\", or a <script>", node->name);
}

static void check_property_value(const XmlNode *node, JslFaults *faults)
{
    bool has_value = xml_attribute(node, "value");
    if (has_value && !xml_is_blank(node->text))
        jsl_fault(faults, node->line, "<property> has both a value and text\nhint: Remove one of them.");
    if (!has_value && !node->text)
        jsl_fault(faults, node->line, "<property> needs the attribute \"value\", or text");
}

static void check_node(const XmlNode *node, const Rule *rule, JslFaults *faults)
{
    check_attributes(node, rule, faults);
    check_children(node, rule, faults);
    bool is_artifact = child_rule(rule, "script");
    if (is_artifact)
        check_ref_or_script(node, faults);
    if (g_str_equal(node->name, "property"))
        check_property_value(node, faults);
    if (!rule->holds_text && !xml_is_blank(node->text))
        jsl_fault(faults, node->line, "<%s> cannot hold text%s", node->name,
                  is_artifact ? "\nhint: Lua goes inside <script>." : "");
}

bool grammar_check(const XmlNode *root, JslFaults *faults)
{
    if (!g_str_equal(root->name, "job")) {
        jsl_fault(faults, root->line, "the document is a <%s>, not a <job>%s", root->name,
                  g_str_equal(root->name, "beans") ? "\nhint: Spring's own XML is not Jakarta Batch job XML." : "");
        return false;
    }
    if (!is_ours(root)) {
        jsl_fault(faults, root->line, "the namespace \"%s\" is not that of job XML\nhint: Use xmlns=\"%s\".",
                  root->namespace, namespaces[0]);
        return false;
    }
    const XmlAttribute *version = xml_attribute(root, "version");
    if (version && !g_str_equal(version->value, "1.0") && !g_str_equal(version->value, "2.0"))
        jsl_fault(faults, version->line, "the version must be 1.0 or 2.0, not \"%s\"", version->value);
    check_node(root, rule_for("job"), faults);
    return true;
}
