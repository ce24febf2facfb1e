#include "worker/artifacts/fixed/context.h"

#include "common/arena.h"
#include "worker/artifacts/builtin.h"

bool layouts_load(BatchContext *ctx, BatchDeclared kind, Layouts *layouts)
{
    BatchValue own;
    if (!batch_get(ctx, BATCH_OWN_PROPERTIES, &own))
        return false;
    size_t count = own.length / 2;
    g_auto(Arena) arena = {0};
    GivenProperty *given = ARENA_NEW(&arena, GivenProperty, count);
    for (size_t i = 0; i < count; i++) {
        const BatchValue *key = &own.as.many.values[2 * i];
        const char *name = arena_copy(&arena, key->as.text, key->length);
        given[i] = (GivenProperty){.name = name, .value = batch_property(ctx, name)};
    }
    g_autoptr(GError) error = NULL;
    if (!layouts_parse(given, count, layouts, &error))
        return builtin_fail(ctx, error);
    g_autofree char *described = layouts_describe(layouts);
    batch_declare(ctx, kind, "widths", described);
    return true;
}
