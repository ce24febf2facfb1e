#include "batchctl/options.h"

/* The kinds for file names are the ones that GOption leaves as typed, whatever the locale. */
#define FLAG G_OPTION_ARG_NONE
#define TEXT G_OPTION_ARG_FILENAME
#define LIST G_OPTION_ARG_FILENAME_ARRAY
#define FIELD(name) offsetof(Options, name)

static const struct Option {
    const char *name;  /* after its letter and a comma, if it has one */
    const char *value; /* as the help shows it; completion goes by it too */
    size_t field;
    GOptionArg kind;
    unsigned set;
    const char *help;
} table[] = {
    {"coordinator", "URL,...", FIELD(coordinator), TEXT, TAKES_GLOBAL, "Use this cluster in place of local mode"},
    {"key", "FILE", FIELD(key), TEXT, TAKES_GLOBAL, "The key for the cluster"},
    {"state", "DIR", FIELD(state), TEXT, TAKES_GLOBAL, "Local mode's folder (~/.local/state/batchyard)"},
    {"slots", "N", FIELD(slots), TEXT, TAKES_GLOBAL, "Local mode's tasks at once (one per core)"},
    {"json", NULL, FIELD(json), FLAG, TAKES_GLOBAL, "Print one JSON value"},
    {"h,help", NULL, FIELD(help), FLAG, TAKES_HELP, "Print the help, with examples"},
    {"version", NULL, FIELD(version), FLAG, TAKES_HELP, "Print the version"},
    {"new", NULL, FIELD(fresh), FLAG, TAKES_INSTANCE, "Make a new instance, whatever came before"},
    {"next", "NAME", FIELD(next), TEXT, TAKES_INSTANCE, "Set this parameter to its last value plus one"},
    {"limit", "N", FIELD(limit), TEXT, TAKES_ITEM_LIMIT, "Print this many items of each step (10)"},
    {"params", "FILE", FIELD(typed.parameter_files), LIST, TAKES_INPUTS, "Read parameters from a .properties file"},
    {"D,define", "name=value", FIELD(typed.settings), LIST, TAKES_INPUTS, "Give a setting, or with @FILE many"},
    {"path", "DIR", FIELD(typed.search_path), LIST, TAKES_PATH, "Look for artifacts in this folder too"},
    {"no-wait", NULL, FIELD(no_wait), FLAG, TAKES_RESTART, "Print the new execution's id, and return"},
    {"skip-step", "STEP", FIELD(skip_steps), LIST, TAKES_RESTART, "Go past this step without running it"},
    {"rerun-step", "STEP", FIELD(rerun_steps), LIST, TAKES_RESTART, "Run this step again from its beginning"},
    {"status", "STATUS", FIELD(status), TEXT, TAKES_STATUS, "List only those with this batch status"},
    {"limit", "N", FIELD(limit), TEXT, TAKES_PAGE, "List at most this many (100)"},
    {"offset", "N", FIELD(offset), TEXT, TAKES_PAGE, "Leave out this many first"},
    {"force", NULL, FIELD(force), FLAG, TAKES_FORCE, "Kill what is running, in place of asking it"},
    {"f,follow", NULL, FIELD(follow), FLAG, TAKES_FOLLOW, "Go on printing until the execution ends"},
    {"no-refs", NULL, FIELD(no_refs), FLAG, TAKES_NO_REFS, "Check the XML alone"},
    {"older-than", "AGE", FIELD(older_than), TEXT, TAKES_AGE, "Those that ended longer ago, as in 12h or 30d"},
    {"replace", "ROLE", FIELD(replace), TEXT, TAKES_ROLE, "Make a new key for this role; the old still works"},
    {"revoke", "ROLE", FIELD(revoke), TEXT, TAKES_ROLE, "Accept no key of this role but the one in DIR"},
    {"dot", NULL, FIELD(dot), FLAG, TAKES_DOT, "Print Graphviz's DOT language"},
    {"markdown", NULL, FIELD(markdown), FLAG, TAKES_MARKDOWN, "Print the reference page, as Markdown"},
    {"listen", "ADDRESS", FIELD(listen), TEXT, TAKES_LISTEN, "Where to serve (127.0.0.1:8080)"},
    {"host", "NAME", FIELD(hosts), LIST, TAKES_LISTEN, "A name under which a proxy reaches it; repeatable"},
};

void options_clear(Options *options)
{
    for (const struct Option *option = table; option < table + G_N_ELEMENTS(table); option++) {
        if (option->kind == TEXT)
            g_clear_pointer(&G_STRUCT_MEMBER(char *, options, option->field), g_free);
        else if (option->kind == LIST)
            g_clear_pointer(&G_STRUCT_MEMBER(char **, options, option->field), g_strfreev);
    }
}

GArray *options_entries(unsigned sets, Options *options)
{
    GArray *entries = g_array_new(true, true, sizeof(GOptionEntry));
    for (const struct Option *option = table; option < table + G_N_ELEMENTS(table); option++) {
        bool lettered = option->name[1] == ',';
        GOptionEntry entry = {.long_name = lettered ? option->name + 2 : option->name,
                              .short_name = (char)(lettered ? option->name[0] : 0),
                              .arg = option->kind,
                              .arg_data = G_STRUCT_MEMBER_P(options, option->field),
                              .description = option->help,
                              .arg_description = option->value};
        if (option->set & sets)
            g_array_append_val(entries, entry);
    }
    return entries;
}
