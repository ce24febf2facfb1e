/* shell.h: a command with substituted values in it, as a script in which sh can take none of them for syntax. */
#pragma once
#include <glib.h>

#include "worker/artifacts/batchyard.h"

typedef struct {
    char *text;   /* with a reference to a variable in each value's place */
    char *values; /* the assignments to those variables, which sh must run first; empty if there are none */
} ShellScript;

/* Fails with batch.config where a value stands in a place that cannot be made safe. */
bool shell_script_make(const BatchSpan *spans, size_t count, ShellScript *script, GError **error);
void shell_script_clear(ShellScript *script);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ShellScript, shell_script_clear)
