/* suggest.h: "did you mean". */
#pragma once

/* The choice that `typed` is most likely a slip for, or NULL. The choices end with NULL. */
const char *suggest(const char *typed, const char *const *choices);
