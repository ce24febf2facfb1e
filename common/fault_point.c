#include "common/fault_point.h"

#ifdef FAULT_POINTS

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/message.h"

static char *folder;

/* At once, because an executor later takes on the environment of its job. */
__attribute__((constructor)) static void find_folder(void)
{
    folder = g_strdup(getenv("FAULTS_FOLDER"));
}

const char *fault_point_folder(void)
{
    return folder;
}

/* Returns the file's length with the text. Appending is atomic, so that can count across processes. */
static off_t append(const char *point, const char *suffix, const char *text)
{
    g_autofree char *path = g_strconcat(point, suffix, NULL);
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (fd < 0)
        return 0;
    off_t length = write(fd, text, strlen(text)) < 0 ? 0 : lseek(fd, 0, SEEK_CUR);
    close(fd);
    return length;
}

static void strike(const char *point, const char *action)
{
    int number = g_str_has_prefix(action, "kill") ? SIGKILL : g_str_has_prefix(action, "freeze") ? SIGSTOP : 0;
    g_autofree char *victim = g_strdup_printf("%d %d\n", getpid(), getppid());
    append(point, ".struck", victim);
    if (g_str_has_suffix(action, "-worker"))
        kill(getppid(), number);
    (void)raise(number);
}

bool fault_point_pass(const char *name)
{
    if (!folder)
        return false;
    int failure = errno;
    bool fails = false;
    g_autofree char *point = g_build_filename(folder, name, NULL), *order = NULL;
    if (g_file_get_contents(point, &order, NULL, NULL)) {
        g_auto(GStrv) words = g_strsplit(order, " ", 0); /* the action, its first and last passage, an error number */
        off_t passage = append(point, ".passages", ".");
        if (passage >= g_ascii_strtoll(words[1], NULL, 10) && passage <= g_ascii_strtoll(words[2], NULL, 10)) {
            strike(point, words[0]);
            fails = g_str_equal(words[0], "fail");
            failure = fails ? (int)g_ascii_strtoll(words[3], NULL, 10) : failure;
        }
    }
    errno = failure;
    return fails;
}

static bool has_part(const void *message, const ProtobufCFieldDescriptor *field)
{
    if (field->label == PROTOBUF_C_LABEL_REPEATED)
        return G_STRUCT_MEMBER(size_t, message, field->quantifier_offset) > 0;
    if (field->type == PROTOBUF_C_TYPE_BOOL)
        return G_STRUCT_MEMBER(protobuf_c_boolean, message, field->offset);
    return (field->type == PROTOBUF_C_TYPE_MESSAGE || field->type == PROTOBUF_C_TYPE_STRING) &&
           G_STRUCT_MEMBER(void *, message, field->offset);
}

bool fault_point_pass_message(const void *message)
{
    const ProtobufCMessageDescriptor *type = ((const ProtobufCMessage *)message)->descriptor;
    bool dropped = fault_point_pass(type->name);
    for (unsigned i = 0; i < type->n_fields; i++) {
        g_autofree char *name = g_strconcat(type->name, ".", type->fields[i].name, NULL);
        dropped |= has_part(message, &type->fields[i]) && fault_point_pass(name);
    }
    return dropped;
}

#endif
