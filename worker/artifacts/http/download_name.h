/* download_name.h: the name of the file that a URL is saved as. */
#pragma once

/* A hash of the URL less its password, then the last part of its path as far as that is safe in a name. */
char *download_name(const char *url);
