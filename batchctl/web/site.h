/* site.h: all that the server offers: the console's files, a probe, and, to those with the token, the routes. */
#pragma once
#include "batchctl/web/client_pool.h"
#include "batchctl/web/guard.h"
#include "common/keys.h"

typedef struct {
    Guard guard;
    ClientPool *clients;
    KeyRole role;
} Site;

HttpHandler site_handler(Site *site);
