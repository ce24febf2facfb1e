#include "jsl/graph.h"

#include "common/collections.h"

static void describe_artifact(GString *out, const char *before, const JslArtifact *artifact)
{
    if (artifact)
        g_string_append_printf(out, "%s%s", before, artifact->ref.text ? artifact->ref.text : "(script)");
}

/* What an element runs, in one line; empty for a flow or split. */
static char *describe_work(const JslElement *element)
{
    GString *out = g_string_new(NULL);
    describe_artifact(out, "", element->decider);
    describe_artifact(out, "", element->batchlet);
    if (element->chunk) {
        describe_artifact(out, "", element->chunk->reader);
        describe_artifact(out, " > ", element->chunk->processor);
        describe_artifact(out, " > ", element->chunk->writer);
    }
    const JslPartition *partition = element->partition;
    if (partition && partition->mapper)
        describe_artifact(out, ", partitioned by ", partition->mapper);
    else if (partition)
        g_string_append_printf(out, ", partitions: %s", partition->partitions.text ? partition->partitions.text : "1");
    return g_string_free(out, false);
}

static char *describe_outcome(const JslTransition *transition)
{
    if (transition->kind == JSL_NEXT)
        return g_strdup(transition->to.text);
    GString *out = g_string_new(jsl_transition_names[transition->kind]);
    g_string_append(out, " the job");
    if (transition->exit_status.text)
        g_string_append_printf(out, " as %s", transition->exit_status.text);
    if (transition->restart.text)
        g_string_append_printf(out, ", restart at %s", transition->restart.text);
    return g_string_free(out, false);
}

/* Text */

static void write_text(GString *out, const GPtrArray *elements, int indent)
{
    FOR_EACH (JslElement, element, elements) {
        g_autofree char *work = describe_work(element);
        g_string_append_printf(out, "%*s%s %s%s%s\n", indent, "", jsl_element_names[element->kind], element->id,
                               *work ? ": " : "", work);
        write_text(out, element->children, indent + 2);
        FOR_EACH (JslTransition, transition, element->transitions) {
            g_autofree char *outcome = describe_outcome(transition);
            g_string_append_printf(out, "%*s  on %s -> %s\n", indent, "", transition->on.text, outcome);
        }
        if (element->next.text)
            g_string_append_printf(out, "%*s  %s -> %s\n", indent, "", element->transitions->len ? "otherwise" : "then",
                                   element->next.text);
    }
}

char *jsl_graph_text(const JslJob *job)
{
    GString *out = g_string_new(NULL);
    g_string_printf(out, "job %s\n", job->id);
    write_text(out, job->elements, 2);
    return g_string_free(out, false);
}

/* DOT. An element's node is named by its id, which needs no escaping; other nodes by a number, which no id can be. */

typedef struct {
    const JslJob *job;
    GString *nodes;
    GString *edges; /* kept for the end, since an edge inside a cluster would pull its nodes in */
    unsigned unnamed;
} Drawing;

static char *dot_quote(const char *text)
{
    GString *quoted = g_string_new(text);
    g_string_replace(quoted, "\\", "\\\\", 0);
    g_string_replace(quoted, "\"", "\\\"", 0);
    g_string_replace(quoted, "\n", "\\n", 0);
    g_string_replace(quoted, "&", "&amp;", 0);
    return g_string_free(g_string_append_c(g_string_prepend_c(quoted, '"'), '"'), false);
}

static void draw_node(Drawing *drawing, const char *name, const char *label, const char *shape)
{
    g_autofree char *quoted = dot_quote(label);
    g_string_append_printf(drawing->nodes, "  \"%s\" [label=%s, shape=%s];\n", name, quoted, shape);
}

static void draw_edge(Drawing *drawing, const char *from, const char *to, const char *attributes)
{
    g_string_append_printf(drawing->edges, "  \"%s\" -> \"%s\"%s;\n", from, to, attributes);
}

/* An end of the job, or a target that is an expression, gets a node of its own. */
static void draw_exit(Drawing *drawing, const JslElement *from, const char *on, const char *outcome, bool is_target)
{
    g_autofree char *own_node = NULL;
    if (!is_target || !g_hash_table_contains(drawing->job->by_id, outcome)) {
        own_node = g_strdup_printf("%u", ++drawing->unnamed);
        draw_node(drawing, own_node, outcome, "plaintext");
    }
    g_autofree char *label = on ? dot_quote(on) : NULL;
    g_autofree char *attributes = on ? g_strdup_printf(" [label=%s]", label) : g_strdup("");
    draw_edge(drawing, from->id, own_node ? own_node : outcome, attributes);
}

static void draw_element(Drawing *drawing, const JslElement *element)
{
    static const char *const shapes[] = {
        [JSL_STEP] = "box", [JSL_FLOW] = "ellipse", [JSL_SPLIT] = "trapezium", [JSL_DECISION] = "diamond"};
    g_autofree char *work = describe_work(element);
    g_autofree char *label = g_strdup_printf("%s\n%s", element->id, *work ? work : jsl_element_names[element->kind]);
    if (element->children->len)
        g_string_append_printf(drawing->nodes, "  subgraph \"cluster_%s\" {\n", element->id);
    draw_node(drawing, element->id, label, shapes[element->kind]);
    FOR_EACH (JslElement, child, element->children) {
        if (child_index == 0 || element->kind == JSL_SPLIT)
            draw_edge(drawing, element->id, child->id, " [style=dashed]");
        draw_element(drawing, child);
    }
    if (element->children->len)
        g_string_append(drawing->nodes, "  }\n");

    FOR_EACH (JslTransition, transition, element->transitions) {
        g_autofree char *outcome = describe_outcome(transition);
        draw_exit(drawing, element, transition->on.text, outcome, transition->kind == JSL_NEXT);
    }
    if (element->next.text)
        draw_exit(drawing, element, NULL, element->next.text, true);
}

char *jsl_graph_dot(const JslJob *job)
{
    g_autoptr(GString) nodes = g_string_new(NULL);
    g_autoptr(GString) edges = g_string_new(NULL);
    Drawing drawing = {.job = job, .nodes = nodes, .edges = edges};
    draw_node(&drawing, job->id, job->id, "plaintext");
    FOR_EACH (JslElement, element, job->elements) {
        if (element_index == 0)
            draw_edge(&drawing, job->id, element->id, "");
        draw_element(&drawing, element);
    }
    return g_strdup_printf("digraph \"%s\" {\n%s%s}\n", job->id, nodes->str, edges->str);
}
