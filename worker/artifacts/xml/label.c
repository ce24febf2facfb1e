#include "worker/artifacts/xml/label.h"

#include "worker/artifacts/xml/name.h"

void labels_init(Labels *labels)
{
    *labels = (Labels){.by_schema_id = g_ptr_array_new()};
}

void labels_clear(Labels *labels)
{
    g_ptr_array_unref(labels->by_schema_id);
    arena_clear(&labels->memory);
}

void label_make(GString *label, BatchBytes name)
{
    xml_name_escape(g_string_append(label, "</"), name);
    g_string_append_c(label, '>');
}

static Label *make_all(Arena *memory, const BatchSchema *schema)
{
    for (size_t i = 0; i < schema->count; i++)
        if (!g_utf8_validate(schema->names[i], -1, NULL))
            return NULL;
    Label *made = ARENA_NEW(memory, Label, schema->count + 1);
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < schema->count; i++) {
        label_make(g_string_truncate(text, 0), (BatchBytes){schema->names[i], strlen(schema->names[i])});
        char *room = arena_alloc(memory, MAX(text->len, LABEL_ROOM));
        made[i] = (Label){memcpy(room, text->str, text->len), text->len};
    }
    return made;
}

const Label *labels_of(Labels *labels, const BatchSchema *schema)
{
    if (G_UNLIKELY(schema->id >= labels->by_schema_id->len))
        g_ptr_array_set_size(labels->by_schema_id, (int)schema->id + 1);
    void **known = &labels->by_schema_id->pdata[schema->id];
    if (G_UNLIKELY(!*known))
        *known = make_all(&labels->memory, schema);
    return *known;
}
