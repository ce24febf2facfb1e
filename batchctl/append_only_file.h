/* append_only_file.h: what a power cut leaves of Redis's files. */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* Cuts off the zeros that stand for a write which never reached the disk, and so was never acknowledged. Redis loads a
 * file that ends too soon, but not one that ends in zeros. The files are in the current folder, if there are any, and
 * no Redis may be using them. */
bool append_only_file_mend(GError **error);
