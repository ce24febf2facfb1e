/* error.h: an error is a GError whose domain is its dotted class. */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* Both always return false. The second raises batch.io, and adds what errno says. */
bool fail(GError **error, const char *error_class, const char *format, ...) G_GNUC_PRINTF(3, 4);
bool fail_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

const char *error_class(const GError *error);

/* How closely a rule's class matches a raised one: -1 if not at all, and more for a longer rule. */
int error_class_match(const char *rule, const char *raised);
