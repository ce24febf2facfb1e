/* guard.h: who is answered at all. */
#pragma once
#include "batchctl/web/http.h"

/* Lends its members. */
typedef struct {
    const char *token;
    const char *listen; /* as typed */
    char **hosts;       /* further names of this server; may be NULL */
} Guard;

/* 256 random bits, in hexadecimal. */
char *guard_new_token(void);

/* Refuses a Host that is not this server, as after DNS rebinding, and what another site makes a browser send.
 * Following a link to something that `is_public` is let through. */
bool guard_check_source(const Guard *guard, const Exchange *exchange, bool is_public, GError **error);

bool guard_check_token(const Guard *guard, Exchange *exchange, GError **error);
