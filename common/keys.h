/* keys.h: the key files of a cluster. */
#pragma once
#include <czmq.h>
#include <glib.h>

/* KEY_NONE is a stranger. A peer on a Unix socket counts as KEY_COORDINATOR, which may do everything. */
typedef enum { KEY_NONE, KEY_VIEWER, KEY_OPERATOR, KEY_WORKER, KEY_COORDINATOR } KeyRole;

enum { STORAGE_KEY_SIZE = 32, KEY_REFRESH_INTERVAL = 1000 };

typedef struct Key Key;

/* Makes the folder, and a ROLE.key in it for the coordinator, and `for_peers` for each other role. Refuses to replace
 * one. */
bool keys_generate(const char *folder, bool for_peers, GError **error);

/* Where keys_generate() puts the key of that role. */
char *key_path(const char *folder, KeyRole role);

/* Gives the role a new key, and has coordinator.key accept it beside the earlier ones. A new key for the coordinator
 * itself changes the other files too, since they name it. */
bool keys_replace(const char *folder, KeyRole role, GError **error);

/* Has coordinator.key accept no key for the role but the one in the folder. */
bool keys_revoke(const char *folder, KeyRole role, GError **error);

Key *key_load(const char *path, GError **error);
void key_free(Key *key);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Key, key_free)

typedef enum { KEY_UNCHANGED, KEY_GRANTS_CHANGED, KEY_PAIRS_CHANGED /* connections must be made anew */ } KeyChange;

/* Reads the file again. A file that is unreadable just now, or is of another role, changes nothing. */
KeyChange key_refresh(Key *key);

KeyRole key_role(const Key *key);
const char *key_role_name(KeyRole role);
KeyRole key_role_named(const char *name);

/* Turns CURVE on. Call before bind or connect. */
void key_apply_as_server(const Key *key, zsock_t *socket);
void key_apply_as_client(const Key *key, zsock_t *socket);

/* Of a coordinator's key: the role that it grants to a peer's public key, given as Z85 text. */
KeyRole key_grants(const Key *key, const char *public_key);

/* Of a coordinator's key: what encrypts secrets in Redis. It stays when the other keys are replaced. */
const uint8_t *key_for_storage(const Key *key);
