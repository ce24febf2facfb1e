#include "common/keys.h"

#include <fcntl.h>
#include <sodium.h>

#include "common/error.h"

/* A key file is a GKeyFile. [key] holds the role, both halves of the key and the coordinator's public half.
 * A coordinator's also holds the storage key, and under [accept] the public keys of each role. */
struct Key {
    char *path;
    GKeyFile *file;
    GHashTable *grants; /* the role of each public key */
    KeyRole role;
    char *public_key, *secret_key, *server_key;
    uint8_t storage[STORAGE_KEY_SIZE];
};

enum { Z85_KEY_LENGTH = 40 };

static const char *const role_names[] = {
    [KEY_NONE] = "unknown",  [KEY_VIEWER] = "viewer",           [KEY_OPERATOR] = "operator",
    [KEY_WORKER] = "worker", [KEY_COORDINATOR] = "coordinator",
};

const char *key_role_name(KeyRole role)
{
    return role_names[role];
}

KeyRole key_role_named(const char *name)
{
    for (KeyRole role = KEY_VIEWER; role <= KEY_COORDINATOR; role++)
        if (g_strcmp0(name, role_names[role]) == 0)
            return role;
    return KEY_NONE;
}

char *key_path(const char *folder, KeyRole role)
{
    return g_strdup_printf("%s/%s.key", folder, role_names[role]);
}

/* Adds a fresh key pair to `file`, and has the coordinator accept it. */
static void add_key_pair(GKeyFile *file, KeyRole role, GKeyFile *coordinator)
{
    char public_key[Z85_KEY_LENGTH + 1], secret_key[Z85_KEY_LENGTH + 1];
    zmq_curve_keypair(public_key, secret_key);
    g_key_file_set_value(file, "key", "role", role_names[role]);
    g_key_file_set_value(file, "key", "public", public_key);
    g_key_file_set_value(file, "key", "secret", secret_key);
    g_autofree char *server_key = g_key_file_get_value(coordinator, "key", "public", NULL);
    g_key_file_set_value(file, "key", "coordinator", server_key);
    g_autofree char *earlier = g_key_file_get_value(coordinator, "accept", role_names[role], NULL);
    g_autofree char *accepted = g_strjoin(";", public_key, role == KEY_COORDINATOR ? NULL : earlier, NULL);
    g_key_file_set_value(coordinator, "accept", role_names[role], accepted);
}

static bool save(GKeyFile *file, const char *folder, KeyRole role, GError **error)
{
    g_autofree char *path = key_path(folder, role);
    g_autofree char *text = g_key_file_to_data(file, NULL, NULL);
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0600,
                                    error);
}

bool keys_generate(const char *folder, bool for_peers, GError **error)
{
    if (g_mkdir_with_parents(folder, 0700) != 0)
        return fail_errno(error, "cannot create the folder \"%s\"", folder);
    for (KeyRole role = KEY_VIEWER; role <= KEY_COORDINATOR; role++) {
        g_autofree char *path = key_path(folder, role);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return fail(error, "batch.refused", "\"%s\" exists, and new keys would lock its cluster out", path);
    }

    g_autoptr(GKeyFile) coordinator = g_key_file_new();
    add_key_pair(coordinator, KEY_COORDINATOR, coordinator);
    uint8_t storage[STORAGE_KEY_SIZE];
    char storage_text[Z85_KEY_LENGTH + 1];
    randombytes_buf(storage, sizeof storage);
    g_key_file_set_value(coordinator, "key", "storage", zmq_z85_encode(storage_text, storage, sizeof storage));
    for (KeyRole role = KEY_VIEWER; for_peers && role < KEY_COORDINATOR; role++) {
        g_autoptr(GKeyFile) file = g_key_file_new();
        add_key_pair(file, role, coordinator);
        if (!save(file, folder, role, error))
            return false;
    }
    return save(coordinator, folder, KEY_COORDINATOR, error);
}

/* NULL unless the entry is a whole key. */
static char *read_key_text(GKeyFile *file, const char *name, uint8_t decoded[STORAGE_KEY_SIZE])
{
    g_autofree char *text = g_key_file_get_value(file, "key", name, NULL);
    return text && strlen(text) == Z85_KEY_LENGTH && zmq_z85_decode(decoded, text) ? g_steal_pointer(&text) : NULL;
}

static void read_grants(Key *key)
{
    for (KeyRole role = KEY_VIEWER; role <= KEY_COORDINATOR; role++) {
        g_auto(GStrv) accepted = g_key_file_get_string_list(key->file, "accept", role_names[role], NULL, NULL);
        for (char **public_key = accepted; public_key && *public_key; public_key++)
            g_hash_table_insert(key->grants, g_strdup(*public_key), GINT_TO_POINTER(role));
    }
}

Key *key_load(const char *path, GError **error)
{
    g_autoptr(Key) key = g_new0(Key, 1);
    key->path = g_strdup(path);
    key->file = g_key_file_new();
    key->grants = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GError) cause = NULL;
    if (!g_key_file_load_from_file(key->file, path, G_KEY_FILE_NONE, &cause) && cause->domain == G_FILE_ERROR) {
        fail(error, "batch.config", "cannot read the key \"%s\": %s", path, cause->message);
        return NULL;
    }
    g_autofree char *role = g_key_file_get_value(key->file, "key", "role", NULL);
    uint8_t unused[STORAGE_KEY_SIZE];
    key->role = key_role_named(role);
    key->public_key = read_key_text(key->file, "public", unused);
    key->secret_key = read_key_text(key->file, "secret", unused);
    key->server_key = read_key_text(key->file, "coordinator", unused);
    g_autofree char *storage = read_key_text(key->file, "storage", key->storage);
    if (!key->role || !key->public_key || !key->secret_key || !key->server_key ||
        (key->role == KEY_COORDINATOR && !storage)) {
        fail(error, "batch.config", "\"%s\" is not a key file\nhint: Make keys with: batchctl keygen DIR", path);
        return NULL;
    }
    read_grants(key);
    return g_steal_pointer(&key);
}

KeyChange key_refresh(Key *key)
{
    g_autoptr(Key) fresh = key_load(key->path, NULL);
    if (!fresh || fresh->role != key->role || memcmp(fresh->storage, key->storage, STORAGE_KEY_SIZE) != 0)
        return KEY_UNCHANGED;
    g_autofree char *before = g_key_file_to_data(key->file, NULL, NULL),
                    *after = g_key_file_to_data(fresh->file, NULL, NULL);
    if (g_str_equal(before, after))
        return KEY_UNCHANGED;
    bool same_pairs =
        g_str_equal(fresh->public_key, key->public_key) && g_str_equal(fresh->server_key, key->server_key);
    Key old = *key;
    *key = *fresh;
    *fresh = old;
    return same_pairs ? KEY_GRANTS_CHANGED : KEY_PAIRS_CHANGED;
}

static Key *load_from(const char *folder, KeyRole role, GError **error)
{
    g_autofree char *path = key_path(folder, role);
    return key_load(path, error);
}

static bool name_new_coordinator(const char *folder, GKeyFile *coordinator, GError **error)
{
    g_autofree char *public_key = g_key_file_get_value(coordinator, "key", "public", NULL);
    for (KeyRole role = KEY_VIEWER; role < KEY_COORDINATOR; role++) {
        g_autoptr(Key) key = load_from(folder, role, error);
        if (!key)
            return false;
        g_key_file_set_value(key->file, "key", "coordinator", public_key);
        if (!save(key->file, folder, role, error))
            return false;
    }
    return true;
}

bool keys_replace(const char *folder, KeyRole role, GError **error)
{
    g_autoptr(Key) coordinator = load_from(folder, KEY_COORDINATOR, error);
    if (!coordinator)
        return false;
    g_autoptr(GKeyFile) file = role == KEY_COORDINATOR ? g_key_file_ref(coordinator->file) : g_key_file_new();
    add_key_pair(file, role, coordinator->file);
    /* The coordinator's first, so that no key is ever in use before it is accepted. */
    return save(coordinator->file, folder, KEY_COORDINATOR, error) &&
           (role == KEY_COORDINATOR ? name_new_coordinator(folder, file, error) : save(file, folder, role, error));
}

bool keys_revoke(const char *folder, KeyRole role, GError **error)
{
    g_autoptr(Key) coordinator = load_from(folder, KEY_COORDINATOR, error);
    g_autoptr(Key) current = coordinator ? load_from(folder, role, error) : NULL;
    if (!current)
        return false;
    g_key_file_set_value(coordinator->file, "accept", role_names[role], current->public_key);
    return save(coordinator->file, folder, KEY_COORDINATOR, error);
}

void key_free(Key *key)
{
    g_free(key->path);
    g_key_file_unref(key->file);
    g_hash_table_unref(key->grants);
    g_free(key->public_key);
    g_free(key->secret_key);
    g_free(key->server_key);
    g_free(key);
}

KeyRole key_role(const Key *key)
{
    return key->role;
}

void key_apply_as_server(const Key *key, zsock_t *socket)
{
    zsock_set_curve_secretkey(socket, key->secret_key);
    zsock_set_curve_server(socket, 1);
}

void key_apply_as_client(const Key *key, zsock_t *socket)
{
    zsock_set_curve_publickey(socket, key->public_key);
    zsock_set_curve_secretkey(socket, key->secret_key);
    zsock_set_curve_serverkey(socket, key->server_key);
}

KeyRole key_grants(const Key *key, const char *public_key)
{
    return public_key ? GPOINTER_TO_INT(g_hash_table_lookup(key->grants, public_key)) : KEY_NONE;
}

const uint8_t *key_for_storage(const Key *key)
{
    return key->storage;
}
