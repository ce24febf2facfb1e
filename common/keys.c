#include "common/keys.h"

#include <fcntl.h>
#include <sodium.h>

#include "common/error.h"

/* A key file is a GKeyFile. [key] holds the role, both halves of the key and the coordinator's public half.
 * A coordinator's also holds the storage key, and under [accept] the public keys of each role. */
struct Key {
    GKeyFile *file;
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
    g_key_file_set_value(coordinator, "accept", role_names[role], public_key);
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

Key *key_load(const char *path, GError **error)
{
    g_autoptr(Key) key = g_new0(Key, 1);
    key->file = g_key_file_new();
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
    return g_steal_pointer(&key);
}

void key_free(Key *key)
{
    g_key_file_unref(key->file);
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
    for (KeyRole role = KEY_VIEWER; role <= KEY_COORDINATOR; role++) {
        g_auto(GStrv) accepted = g_key_file_get_string_list(key->file, "accept", role_names[role], NULL, NULL);
        if (accepted && g_strv_contains((const char *const *)accepted, public_key))
            return role;
    }
    return KEY_NONE;
}

const uint8_t *key_for_storage(const Key *key)
{
    return key->storage;
}
