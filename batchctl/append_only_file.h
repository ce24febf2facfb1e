/* append_only_file.h: what a power cut leaves of Redis's files. */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* Cuts off the zeros that stand for a write which never reached the disk, and so was never acknowledged. Redis loads a
 * file that ends too soon, but not one that ends in zeros. No Redis may be using the folder, which need not exist. */
bool append_only_file_mend(const char *folder, GError **error);
