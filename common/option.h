/* option.h: a program's options, as help and messages name them. */
#pragma once
#include <glib.h>

/* "-D, --define name=value" */
char *option_synopsis(const GOptionEntry *option);

/* GOption's complaint, and a hint with the option that was likely meant and then `advice`. `options` ends with a row of
 * zeros. */
char *option_explain_mistake(const GError *cause, const GOptionEntry *options, const char *advice);
