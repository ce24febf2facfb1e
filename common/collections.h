/* collections.h: loops over GLib's containers. */
#pragma once
#include <glib.h>

#define FOR_EACH(Type, item, array)                                             \
    for (guint item##_index = 0, item##_more = 1; item##_more; item##_more = 0) \
        for (Type *item = NULL; item##_index < (array)->len && ((item) = (array)->pdata[item##_index]); item##_index++)

static inline int name_tree_compare(const void *left, const void *right, void *unused)
{
    return g_strcmp0(left, right);
}

/* A tree whose keys are names that its values own. Add to it with g_tree_replace(). */
static inline GTree *name_tree_new(GDestroyNotify free_value)
{
    return g_tree_new_full(name_tree_compare, NULL, NULL, free_value);
}

/* In order of key. The tree must not change meanwhile. */
#define FOR_EACH_IN_TREE(Type, item, tree)                                                  \
    for (GTreeNode *item##_node = g_tree_node_first(tree); item##_node; item##_node = NULL) \
        for (Type *item = NULL; item##_node && ((item) = g_tree_node_value(item##_node));   \
             item##_node = g_tree_node_next(item##_node))
