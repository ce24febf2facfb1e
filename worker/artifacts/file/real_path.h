/* real_path.h: one spelling for a file, so that an output can be told from the step's input. */
#pragma once

/* Like realpath(), but the end of the path, or of a link in it, may be missing. */
char *real_path(const char *path);
