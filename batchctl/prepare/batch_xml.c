#include "batchctl/prepare/batch_xml.h"

#include <string.h>

#include "batchctl/prepare/paths.h"
#include "common/limits.h"
#include "jsl/xml.h"

static char *keep(Arena *arena, char *taken)
{
    g_autofree char *text = taken;
    return arena_copy(arena, text, strlen(text));
}

static void read_file(Arena *arena, const char *path, GPtrArray *aliases, JslFaults *faults)
{
    const char *shown = keep(arena, path_shown(path));
    const char *folder = keep(arena, g_path_get_dirname(path));
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) xml = path_read(path, MAX_JOB_FILE_SIZE, &error);
    if (!xml) {
        jsl_fault_in(faults, shown, 0, "%s", error->message);
        return;
    }
    const XmlNode *root = xml_read(arena, shown, g_bytes_get_data(xml, NULL), g_bytes_get_size(xml), faults);
    /* A job may be called batch.xml too. */
    if (!root || g_str_equal(root->name, "job"))
        return;
    if (!g_str_equal(root->name, "batch-artifacts")) {
        jsl_fault_in(faults, shown, root->line, "the document is a <%s>, not a <batch-artifacts>", root->name);
        return;
    }
    FOR_EACH_CHILD (node, root) {
        Alias *alias = ARENA_NEW(arena, Alias, 1);
        *alias = (Alias){xml_value(node, "id"), xml_value(node, "class"), shown, node->line, folder};
        if (g_str_equal(node->name, "ref") && alias->id && alias->target)
            g_ptr_array_add(aliases, alias);
        else
            jsl_fault_in(faults, shown, node->line, "<batch-artifacts> can hold only <ref id=\"...\" class=\"...\"/>");
    }
}

GPtrArray *batch_xml_read(Arena *arena, const char *folder, JslFaults *faults)
{
    static const char *const names[] = {"batch.xml", "META-INF/batch.xml"};
    GPtrArray *aliases = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *path = g_build_filename(folder, names[i], NULL);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            read_file(arena, path, aliases, faults);
    }
    return aliases;
}

char *batch_xml_locate(const Alias *alias, const char *folder, const char **name_in_plugin, JslFaults *faults)
{
    const char *suffix = g_strrstr(alias->target, ".so:");
    *name_in_plugin = suffix ? suffix + strlen(".so:") : NULL;
    g_autofree char *name =
        suffix ? g_strndup(alias->target, (size_t)(suffix - alias->target) + strlen(".so")) : g_strdup(alias->target);
    if (!g_str_has_suffix(name, ".so") && !g_str_has_suffix(name, ".lua")) {
        jsl_fault_in(faults, alias->file, alias->line,
                     "the class \"%s\" of \"%s\" is neither a script nor a plugin\nhint: Java classes do not run here. "
                     "Write class=\"file.lua\" or class=\"library.so:name\".",
                     alias->target, alias->id);
        return NULL;
    }
    const char *const bases[] = {folder, alias->folder};
    for (size_t i = 0; i < G_N_ELEMENTS(bases); i++) {
        g_autofree char *path = g_canonicalize_filename(name, bases[i]);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&path);
    }
    jsl_fault_in(faults, alias->file, alias->line, "the file \"%s\" of \"%s\" does not exist", name, alias->id);
    return NULL;
}
