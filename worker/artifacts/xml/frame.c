#include "worker/artifacts/xml/frame.h"

#include "common/error.h"
#include "common/limits.h"
#include "common/value.h"
#include "worker/artifacts/xml/name.h"
#include "worker/artifacts/xml/tag.h"

enum { DECLARATION_SIZE = 256, LISTED_NAMES = 12, SHOWN_NAME_SIZE = 100 };

#define DAMAGED "not well-formed XML: "

/* For "%.*s". */
#define SHOWN(name) (int)MIN((name).size, SHOWN_NAME_SIZE), (name).data

static BatchBytes bytes_of(const char *text)
{
    return (BatchBytes){text, strlen(text)};
}

/* The left one is not empty. */
static bool same(BatchBytes left, BatchBytes right)
{
    return left.size == right.size && left.data[0] == right.data[0] && memcmp(left.data, right.data, left.size) == 0;
}

static bool opens(XmlTag tag)
{
    return tag.kind == XML_TAG_START || tag.kind == XML_TAG_EMPTY;
}

static bool check_tag(XmlTag tag, GError **error)
{
    if (tag.kind == XML_TAG_DTD)
        return fail(error, "batch.io",
                    "a DOCTYPE that declares entities or anything else is not allowed\nhint: Remove it, and write "
                    "out what its entities stand for.");
    if (tag.kind == XML_TAG_CROWDED)
        return fail(error, "batch.io", "an element has more than %d attributes", MAX_XML_ATTRIBUTES);
    return tag.kind != XML_TAG_BROKEN ||
           fail(error, "batch.io", DAMAGED "a \"<\" begins no whole tag\nhint: In text, it is written &lt;.");
}

/* Inside a record */

/* Counting only tags of the record's own name keeps damage inside it from taking in those after it. Gives an
 * unfinished or a bad tag if that comes first. */
static XmlTag find_end_tag(XmlTag start, const char *end)
{
    XmlTag tag = start;
    for (size_t depth = start.kind == XML_TAG_START; depth > 0;) {
        const char *at = *tag.end == '<' ? tag.end : memchr(tag.end, '<', (size_t)(end - tag.end));
        tag = at ? xml_tag_read(at, end) : (XmlTag){.kind = XML_TAG_UNFINISHED};
        if (tag.kind > XML_TAG_OTHER)
            break;
        if (tag.kind != XML_TAG_OTHER && same(tag.name, start.name))
            depth += (size_t)((tag.kind == XML_TAG_START) - (tag.kind == XML_TAG_END));
    }
    return tag;
}

static bool find_record(Input *input, BatchBytes *record, GError **error)
{
    XmlTag last;
    while ((last = find_end_tag(xml_tag_read(input->next, input->end), input->end)).kind == XML_TAG_UNFINISHED)
        if (!document_lengthen(input, "the record", error))
            return false;
    if (!check_tag(last, error)) {
        document_advance(input, last.end);
        return false;
    }
    *record = (BatchBytes){input->next, (size_t)(last.end - input->next)};
    return true;
}

/* Between records */

static bool is_allowed_text(char byte, bool in_root)
{
    return is_document_space(byte) || (in_root && (unsigned char)byte >= ' ');
}

static bool pass_text(XmlWalk *walk, Input *input, GError **error)
{
    bool in_root = walk->open->len > 0;
    while (document_skip_space(input, error)) {
        const char *at = input->next;
        if (at == input->end || *at == '<')
            return true;
        if (!is_allowed_text(*at, in_root))
            return fail(error, "batch.io", DAMAGED "%s",
                        in_root ? "a control character stands between the records" : "text stands outside the root");
        walk->may_end = false;
        while (at < input->end && *at != '<' && (unsigned char)*at > ' ')
            at++;
        input->next = at;
    }
    return false;
}

/* Goes to the next tag, without consuming it. At the end of the input, its `end` is NULL. */
static bool next_tag(XmlWalk *walk, Input *input, XmlTag *tag, GError **error)
{
    *tag = (XmlTag){.kind = XML_TAG_UNFINISHED};
    if (!pass_text(walk, input, error))
        return false;
    while (input->next < input->end && (*tag = xml_tag_read(input->next, input->end)).kind == XML_TAG_UNFINISHED)
        if (!document_lengthen(input, "a tag or comment", error))
            return false;
    return check_tag(*tag, error);
}

static bool is_record(const XmlWalk *walk, XmlTag tag)
{
    const XmlFrame *frame = walk->frame;
    bool is_root = walk->open->len == 0 && (!frame->parents || frame->parents[0]);
    return opens(tag) && !is_root && xml_name_alike(tag.name, bytes_of(frame->element));
}

static bool enter(XmlWalk *walk, XmlTag tag, GError **error)
{
    const XmlFrame *frame = walk->frame;
    if (walk->may_end && same(tag.name, bytes_of(frame->root))) {
        walk->may_end = tag.kind == XML_TAG_EMPTY;
        return true;
    }
    walk->may_end = false;
    if (walk->open->len == 0 && !same(tag.name, bytes_of(frame->root)))
        return fail(error, "batch.io", DAMAGED "<%.*s> follows the end of the root", SHOWN(tag.name));
    if (walk->open->len > 0 && frame->inferred)
        return fail(error, "batch.config",
                    "the root holds both <%s> and <%.*s>\nhint: Name the records in the property \"element\".",
                    frame->element, SHOWN(tag.name));
    if (walk->open->len == MAX_VALUE_DEPTH)
        return fail(error, "batch.io", "elements are nested more than %d deep", MAX_VALUE_DEPTH);
    if (tag.kind == XML_TAG_START)
        g_ptr_array_add(walk->open, g_strndup(tag.name.data, tag.name.size));
    return true;
}

static bool leave(XmlWalk *walk, XmlTag tag, GError **error)
{
    GPtrArray *open = walk->open;
    const char *innermost = open->len > 0 ? open->pdata[open->len - 1] : NULL;
    bool matches = innermost && same(tag.name, bytes_of(innermost));
    if (walk->midway && open->len == 1 && (matches || !xml_name_alike(tag.name, bytes_of(walk->frame->element)))) {
        walk->may_end = matches;
        return true;
    }
    if (matches) {
        g_ptr_array_remove_index(open, open->len - 1);
        return true;
    }
    if (innermost)
        return fail(error, "batch.io", DAMAGED "</%.*s> stands where <%s> should end", SHOWN(tag.name), innermost);
    return fail(error, "batch.io", DAMAGED "</%.*s> ends no element", SHOWN(tag.name));
}

static bool pass_tag(XmlWalk *walk, Input *input, XmlTag tag, GError **error)
{
    if (opens(tag) ? !enter(walk, tag, error) : tag.kind == XML_TAG_END && !leave(walk, tag, error))
        return false;
    document_advance(input, tag.end);
    return true;
}

static bool check_closed(const XmlWalk *walk, const Input *input, GError **error)
{
    if (walk->open->len == 0 || walk->may_end || !input_ends_file(input))
        return true;
    g_autofree char *what = g_strdup_printf("<%s>", (const char *)walk->open->pdata[walk->open->len - 1]);
    return document_fail_cut(what, error);
}

/* `others` may be NULL, or gets some names of the elements that are passed over. */
static bool pass_to_record(XmlWalk *walk, Input *input, GPtrArray *others, GError **error)
{
    for (XmlTag tag; next_tag(walk, input, &tag, error);) {
        if (!tag.end)
            return check_closed(walk, input, error);
        if (is_record(walk, tag)) {
            walk->has_found = true;
            walk->may_end = false;
            return true;
        }
        if (others && opens(tag) && walk->open->len > 0 && others->len < LISTED_NAMES) {
            g_autofree char *name = g_strdup_printf("<%.*s>", SHOWN(tag.name));
            if (!g_ptr_array_find_with_equal_func(others, name, g_str_equal, NULL))
                g_ptr_array_add(others, g_steal_pointer(&name));
        }
        if (!pass_tag(walk, input, tag, error))
            break;
    }
    return false;
}

XmlWalk xml_walk_start(const XmlFrame *frame, const Input *input)
{
    XmlWalk walk = {.frame = frame,
                    .open = g_ptr_array_new_with_free_func(g_free),
                    .midway = !frame->inferred && input_place(input).offset != frame->first};
    for (size_t i = 0; frame->parents && frame->parents[i] && (i == 0 || !walk.midway); i++)
        g_ptr_array_add(walk.open, g_strdup(frame->parents[i]));
    return walk;
}

void xml_walk_clear(XmlWalk *walk)
{
    g_clear_pointer(&walk->open, g_ptr_array_unref);
}

static bool find_next(void *state, Input *input, BatchBytes *record, GError **error)
{
    XmlWalk *walk = state;
    *record = (BatchBytes){0};
    if (!input_want(input, 1, error))
        return false;
    /* The record that stood here may have been taken out before a restart. */
    if (!walk->has_found && input->next < input->end && !pass_to_record(walk, input, NULL, error))
        return false;
    return input->next == input->end || find_record(input, record, error);
}

static bool pass_gap(void *walk, Input *input, GError **error)
{
    return pass_to_record(walk, input, NULL, error);
}

const DocumentFraming xml_framing = {find_next, pass_gap};

/* The top of a file */

/* If the declaration can be read as it is, the file is not in UTF-16, whatever that says. */
static bool follow_declaration(Input *input, GError **error)
{
    static GRegex *pattern;
    if (!pattern)
        pattern = g_regex_new("^\\s*<\\?xml\\s[^>]*?encoding\\s*=\\s*[\"'](?!(?i)utf|ucs|unicode)([\\w.:-]+)[\"']",
                              G_REGEX_RAW, 0, NULL);
    if (!input_want(input, DECLARATION_SIZE, error))
        return false;
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match_full(pattern, input->next, MIN(input->end - input->next, DECLARATION_SIZE), 0, 0, &match, NULL))
        return true;
    g_autofree char *encoding = g_match_info_fetch(match, 1);
    return input_use_encoding(input, name_intern(encoding), error);
}

static bool pass_others(XmlWalk *walk, Input *input, XmlTag *tag, GError **error)
{
    while (next_tag(walk, input, tag, error)) {
        if (tag->kind != XML_TAG_OTHER)
            return true;
        document_advance(input, tag->end);
    }
    return false;
}

/* A root of the records' name is the one record, unless its first child has that name too. */
static bool root_is_record(XmlTag root, const char *element, const char *end)
{
    if (!element || !xml_name_alike(root.name, bytes_of(element)))
        return false;
    XmlTag tag = {.kind = XML_TAG_OTHER, .end = root.end};
    for (const char *at; tag.kind == XML_TAG_OTHER && (at = memchr(tag.end, '<', (size_t)(end - tag.end)));)
        tag = xml_tag_read(at, end);
    return root.kind == XML_TAG_EMPTY || !opens(tag) || !same(tag.name, root.name);
}

static bool infer_element(XmlFrame *frame, XmlWalk *walk, Input *input, GError **error)
{
    XmlTag child;
    if (!pass_others(walk, input, &child, error))
        return false;
    frame->inferred = opens(child);
    frame->element = frame->inferred ? g_strndup(child.name.data, child.name.size) : g_strdup("");
    return true;
}

static bool fail_unmatched(const XmlFrame *frame, GPtrArray *others, GError **error)
{
    g_ptr_array_add(others, NULL);
    g_autofree char *list = g_strjoinv(", ", (char **)others->pdata);
    return fail(error, "batch.config",
                "no element is named \"%s\"; inside <%s> there are only %s\nhint: Name the records in the property "
                "\"element\"%s",
                frame->element, frame->root, list,
                strchr(frame->element, '/') ? " with no path. They are found at any depth."
                                            : ". If a file may have none, set \"allow-empty\" to true.");
}

bool xml_frame_open(XmlFrame *frame, const char *element, bool must_match, Input *input, GError **error)
{
    xml_frame_clear(frame);
    frame->element = g_strdup(element);
    g_auto(XmlWalk) walk = {.frame = frame, .open = g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(GPtrArray) others = g_ptr_array_new_with_free_func(g_free);
    XmlTag root;
    if (!follow_declaration(input, error) || !document_skip_space(input, error))
        return false;
    if (input->next == input->end)
        return true;
    if (!pass_others(&walk, input, &root, error))
        return false;
    if (!root.end)
        return document_fail_cut("its root element", error);
    frame->root = g_strndup(root.name.data, root.name.size);
    if (root.kind == XML_TAG_END || !root_is_record(root, element, input->end)) {
        if (!pass_tag(&walk, input, root, error) || (!element && !infer_element(frame, &walk, input, error)) ||
            !pass_to_record(&walk, input, others, error))
            return false;
        if (must_match && input->next == input->end && others->len > 0)
            return fail_unmatched(frame, others, error);
    }
    g_ptr_array_add(walk.open, NULL);
    frame->parents = g_strdupv((char **)walk.open->pdata);
    frame->first = input_place(input).offset;
    return true;
}

void xml_frame_clear(XmlFrame *frame)
{
    g_free(frame->element);
    g_free(frame->root);
    g_strfreev(frame->parents);
    *frame = (XmlFrame){0};
}
