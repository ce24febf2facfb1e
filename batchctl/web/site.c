#include "batchctl/web/site.h"

#include "batchctl/web/assets.h"
#include "batchctl/web/routes.h"
#include "common/refusals.h"

static const struct {
    const char *suffix, *type;
} content_types[] = {
    {".html", "text/html; charset=utf-8"},
    {".css", "text/css; charset=utf-8"},
    {".js", "text/javascript; charset=utf-8"},
    {".svg", "image/svg+xml"},
    {".json", "application/json"},
    {"healthz", "text/plain; charset=utf-8"},
};

static const Asset *find_asset(const char *name)
{
    for (const Asset *asset = web_assets; asset->name; asset++)
        if (g_str_equal(asset->name, name))
            return asset;
    return NULL;
}

/* What needs no token, since it holds no data. NULL for all else. */
static const Asset *find_public(const Exchange *exchange)
{
    static const Asset health = {"healthz", (const unsigned char *)"ok\n", 3};
    if (!g_str_equal(exchange->method, "GET"))
        return NULL;
    if (g_str_equal(exchange->path, "/healthz"))
        return &health;
    g_autofree char *name =
        g_strconcat("console", g_str_equal(exchange->path, "/") ? "/index.html" : exchange->path, NULL);
    return find_asset(name);
}

static bool send_asset(Exchange *exchange, const Asset *asset)
{
    for (size_t i = 0; i < G_N_ELEMENTS(content_types); i++)
        if (g_str_has_suffix(asset->name, content_types[i].suffix))
            exchange->content_type = content_types[i].type;
    g_string_append_len(exchange->content, (const char *)asset->data, (gssize)asset->size);
    return true;
}

bool api_description(ApiCall *call, GError **error)
{
    return send_asset(call->exchange, find_asset("openapi.json"));
}

static bool admit(void *data, Exchange *exchange, GError **error)
{
    const Site *site = data;
    bool is_public = find_public(exchange) != NULL;
    return guard_check_source(&site->guard, exchange, is_public, error) &&
           (is_public || guard_check_token(&site->guard, exchange, error));
}

static bool run_route(const Site *site, Exchange *exchange, GError **error)
{
    g_autofree char *subject = NULL;
    const Route *route = route_find(exchange, &subject, error);
    if (!route)
        return false;
    /* The coordinator would refuse too, but only after the request had been found well formed. */
    if (site->role == KEY_VIEWER && !g_str_equal(route->method, "GET"))
        return fail(error, ERROR_FORBIDDEN, "this server has a viewer's key, and is read-only");
    ApiCall call = {.exchange = exchange, .role = site->role, .subject = subject};
    if (!call_read_options(&call, route->options, error))
        return false;
    call.invocation = client_pool_borrow(site->clients, &exchange->arena);
    bool answered = route->run(&call, error);
    client_pool_give_back(site->clients, call.invocation);
    return answered;
}

static bool answer(void *data, Exchange *exchange, GError **error)
{
    const Asset *asset = find_public(exchange);
    return asset ? send_asset(exchange, asset) : run_route(data, exchange, error);
}

HttpHandler site_handler(Site *site)
{
    return (HttpHandler){admit, answer, site};
}
