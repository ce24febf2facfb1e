#include "worker/artifacts/xml/tag.h"

#include <glib.h>
#include <string.h>

static XmlTag read_until(const char *at, const char *end, const char *mark)
{
    const char *found = memmem(at, (size_t)(end - at), mark, strlen(mark));
    return found ? (XmlTag){.kind = XML_TAG_OTHER, .end = found + strlen(mark)} : (XmlTag){.kind = XML_TAG_UNFINISHED};
}

/* Goes to the first ">" outside quotes. */
static XmlTag read_rest(XmlTag tag, const char *at, const char *end)
{
    size_t values = 0;
    for (char quote = 0; at < end; at++) {
        if (*at == '<' || (*at == '[' && !quote))
            return (XmlTag){tag.kind == XML_TAG_OTHER ? XML_TAG_DTD : XML_TAG_BROKEN, .end = at};
        if (quote ? *at == quote : *at == '"' || *at == '\'') {
            quote = (char)(quote ? 0 : *at);
            values += !quote;
        } else if (*at == '>' && !quote) {
            if (tag.kind == XML_TAG_START && at[-1] == '/')
                tag.kind = XML_TAG_EMPTY;
            return (XmlTag){values > MAX_XML_ATTRIBUTES ? XML_TAG_CROWDED : tag.kind, tag.name, at + 1};
        }
    }
    return (XmlTag){.kind = XML_TAG_UNFINISHED};
}

static bool begins_with(const char *at, const char *end, const char *text)
{
    return (size_t)(end - at) >= strlen(text) && memcmp(at, text, strlen(text)) == 0;
}

static XmlTag read_declaration(const char *at, const char *end)
{
    if (begins_with(at, end, "<!--"))
        return read_until(at + strlen("<!--"), end, "-->");
    if (begins_with(at, end, "<![CDATA["))
        return read_until(at, end, "]]>");
    if (begins_with(at, end, "<!DOCTYPE"))
        return read_rest((XmlTag){.kind = XML_TAG_OTHER}, at + 1, end);
    return (XmlTag){(size_t)(end - at) < strlen("<![CDATA[") ? XML_TAG_UNFINISHED : XML_TAG_DTD, .end = at + 1};
}

static inline bool ends_name(char byte)
{
    return ((unsigned char)byte <= ' ') | (byte == '/') | ((byte | ('>' - '<')) == '>');
}

XmlTag xml_tag_read(const char *at, const char *end)
{
    if (G_UNLIKELY(at[1] == '!'))
        return read_declaration(at, end);
    if (G_UNLIKELY(at[1] == '?'))
        return read_until(at + 2, end, "?>");
    XmlTagKind kind = at[1] == '/' ? XML_TAG_END : XML_TAG_START;
    const char *name = at + 1 + (kind == XML_TAG_END), *after = name;
    while (!ends_name(*after))
        after++;
    if (G_UNLIKELY(after == name && after < end))
        return (XmlTag){.kind = XML_TAG_BROKEN, .end = after};
    XmlTag tag = {kind, {name, (size_t)(after - name)}, after + 1};
    return G_LIKELY(*after == '>') ? tag : read_rest(tag, after, end);
}
