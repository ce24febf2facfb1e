/* Which files travel with a job. Each case is laid out in a folder of its own. */
#include <unistd.h>

#include "batchctl/prepare.h"
#include "common/executor_process.h"

#define JOB(head, batchlet) "<job id='j' version='2.0'>" head "<step id='s'>" batchlet "</step></job>"
#define USING(ref) JOB("", "<batchlet ref=\"" ref "\"/>")
#define RUNNING(lua) JOB("", "<batchlet><script>" lua "</script></batchlet>")
#define LISTING(files)                                                                                         \
    JOB("<properties><property name='batch.files' value=\"" files "\"/></properties>", "<batchlet><script/></" \
                                                                                       "batchlet>")
#define ALIAS(id, target) "<batch-artifacts><ref id='" id "' class='" target "'/></batch-artifacts>"

/* Files are path=content, or a path alone; the first is the job. The folder "lib" is the search path. */
static const struct Case {
    const char *name, *files[6], *bundled;
} cases[] = {
    {"only-what-is-used", {"j.xml=" USING("a"), "a.lua", "a.so", "b.lua"}, "a.lua j.xml a>a.lua"},
    {"plugin-on-the-path", {"j.xml=" USING("a.b"), "lib/a.b.so"}, "j.xml lib/a.b.so a.b>lib/a.b.so"},
    {"own-folder-first", {"j.xml=" USING("a"), "a.so", "lib/a.lua"}, "a.so j.xml a>a.so"},
    {"alias", {"j.xml=" USING("a"), "batch.xml=" ALIAS("a", "x/p.so:f"), "x/p.so"}, "j.xml x/p.so a>x/p.so:f"},
    {"application",
     {"META-INF/batch-jobs/j.xml=" USING("a"), "META-INF/batch.xml=" ALIAS("a", "b.lua"), "b.lua=require 'c'",
      "META-INF/batch-jobs/c.lua"},
     "b.lua c.lua j.xml a>b.lua"},
    {"modules-in-a-ring",
     {"j.xml=" RUNNING("require('m.a') require 'ffi'"), "m/a.lua=pcall(require, [[b]])", "b/init.lua=require \"m.a\""},
     "b/init.lua j.xml m/a.lua"},
    {"words-are-no-requires",
     {"j.xml=" RUNNING("--[[\nrequire x]] t = {require = 'require(a)'} -- require"), "a.lua"},
     "j.xml"},
    {"computed-module",
     {"j.xml=" RUNNING("require(x)"), "a.lua=(", "m/b.lua", "m/c.txt", ".git/d.lua"},
     "a.lua j.xml m/b.lua"},
    {"module-with-a-known-start", {"j.xml=" RUNNING("require('m.' .. x)"), "a.lua", "m/b.lua"}, "j.xml m/b.lua"},
    {"open-ref",
     {"j.xml=" USING("t-#{jobParameters['x']}"), "t-a.lua", "lib/t-b.so", "u.lua"},
     "j.xml lib/t-b.so t-a.lua t-a>t-a.lua t-b>lib/t-b.so"},
    {"listed",
     {"j.xml=" LISTING("./q/, *.sh, r[1].txt"), "q/x/a.sql", "q/.b", "c.sh", "r[1].txt", "d.txt"},
     "c.sh j.xml q/x/a.sql r[1].txt"},
    {"listed-by-parameter", {"j.xml=" LISTING("#{jobParameters['x']}.ini"), "a.ini", "b.txt"}, "a.ini j.xml"},

    {"unknown-ref", {"j.xml=" USING("netpey"), "netPay.lua"}, "j.xml:1: *\"netpey\"\nhint: Did you mean \"netPay\"?"},
    {"ref-outside", {"app/j.xml=" USING("../abc"), "abc.lua"}, "*cannot lead out of the job's folder*"},
    {"java-class", {"j.xml=" USING("a"), "batch.xml=" ALIAS("a", "com.example.A")}, "batch.xml:1: *Java classes*"},
    {"syntax-of-a-module", {"j.xml=" RUNNING("require 'a'"), "a.lua=\nx = = 1"}, "a.lua:2: this is not valid Lua: *"},
    {"syntax-inline",
     {"j.xml=\n" RUNNING("\nif x\nend")},
     "j.xml:4: this is not valid Lua: 'then' expected near 'end'"},
    {"listed-is-missing", {"j.xml=" LISTING("a.sql")}, "j.xml:1: *\"a.sql\", which matches no file*"},
    {"listed-is-outside", {"j.xml=" LISTING("../a")}, "j.xml:1: *outside the job's folder*"},
};

static char *lay_out(const char *file)
{
    g_auto(GStrv) parts = g_strsplit(file, "=", 2);
    g_autofree char *folder = g_path_get_dirname(parts[0]);
    g_assert_cmpint(g_mkdir_with_parents(folder, 0700), ==, 0);
    static const char plugin[] = "\177ELF batch_plugin_v1";
    bool is_plugin = g_str_has_suffix(parts[0], ".so");
    const char *content = is_plugin ? plugin : parts[1] ? parts[1] : "";
    g_assert_true(g_file_set_contents_full(parts[0], content, is_plugin ? (gssize)sizeof plugin : -1,
                                           G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    return g_strdup(parts[0]);
}

static char *describe(GBytes *packed)
{
    g_autoptr(Bundle) bundle =
        message_unpack(&bundle__descriptor, g_bytes_get_data(packed, NULL), g_bytes_get_size(packed));
    GString *out = g_string_new(NULL);
    for (size_t i = 0; i < bundle->n_files; i++)
        g_string_append_printf(out, "%s ", bundle->files[i]->path);
    for (size_t i = 0; i < bundle->n_refs; i++) {
        const BundleRef *ref = bundle->refs[i];
        g_string_append_printf(out, "%s>%s%s%s ", ref->ref, ref->path, ref->name ? ":" : "",
                               ref->name ? ref->name : "");
    }
    return g_strchomp(g_string_free(out, false));
}

static void check_case(const void *row)
{
    const struct Case *c = row;
    g_autofree char *folder = g_dir_make_tmp("bundle-[x]-XXXXXX", NULL);
    g_assert_cmpint(chdir(folder), ==, 0);
    g_mkdir_with_parents("lib", 0700);
    g_autofree char *job = lay_out(c->files[0]);
    for (size_t i = 1; i < G_N_ELEMENTS(c->files) && c->files[i]; i++)
        g_free(lay_out(c->files[i]));

    g_autoptr(GBytes) packed = NULL;
    g_autoptr(GError) error = NULL;
    bool sound = job_file_check(job, (char *[]){"lib", NULL}, true, &packed, &error);
    g_autofree char *outcome = sound ? describe(packed) : g_strdup(error->message);
    folder_remove(folder);
    if (!g_pattern_match_simple(c->bundled, outcome))
        g_assert_cmpstr(outcome, ==, c->bundled);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat("/bundle/", cases[i].name, NULL);
        g_test_add_data_func(path, &cases[i], check_case);
    }
    return g_test_run();
}
