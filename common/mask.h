/* mask.h: keeps secrets out of what is shown or stored. */
#pragma once
#include "common/message.h"

#define MASK "****"

/* A copy of the text without the passwords of any URLs in it, nor the values of the secret parameters. `inputs` may be
 * NULL. */
char *mask_text(const char *text, const Inputs *inputs);

/* For comparing, not for showing. Where in doubt, mask_text() hides more than the password, and so can make two URLs
 * one; this does not. */
char *mask_exactly(const char *text);

/* As mask_text(), in place. The field may be NULL. */
void mask_field(char **field, const Inputs *inputs);
