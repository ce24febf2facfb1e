#include "worker/artifacts/file/reader/walk.h"

void walk_clear(FileWalk *walk)
{
    walk->format.free(walk->format.self);
    input_clear(&walk->input);
    file_list_clear(&walk->list);
    g_free(walk->top.remark);
}

bool walk_list(FileWalk *walk, GError **error)
{
    walk->file = NULL;
    return file_list_expand(&walk->list, walk->pattern, walk->allow_empty, error);
}

bool walk_blame_damage(FileWalk *walk, GError **error)
{
    GError *damage = NULL;
    if (walk->input.file && !input_file_check(walk->input.file, &damage)) {
        g_clear_error(error);
        g_propagate_error(error, damage);
    }
    return false;
}

bool walk_enter(FileWalk *walk, const ListedFile *file, GError **error)
{
    const FileFormat *format = &walk->format;
    Input *input = &walk->input;
    input->ceiling = INPUT_END;
    /* The open file knows its way about the text, which spares a rollback reading it all again. */
    if (file == walk->file && input_is_current(input)) {
        input_seek(input, walk->first);
        return true;
    }
    walk->file = NULL;
    g_free(walk->top.remark);
    walk->top = (FileTop){0};
    if (!input_open(input, file->name, error) || (format->top && !format->top(format->self, input, &walk->top, error)))
        return walk_blame_damage(walk, error);
    if (!rows_expect(walk->rows, walk->top.fields, error)) {
        g_prefix_error(error, "%s: ", file->name);
        return walk_blame_damage(walk, error);
    }
    input->lined = !walk->top.document && !format->record_length;
    walk->file = file;
    walk->first = input_place(input);
    return true;
}

void walk_start(FileWalk *walk)
{
    if (walk->format.start)
        walk->format.start(walk->format.self, &walk->input);
}

bool walk_resume(FileWalk *walk, const FileSpan *span, size_t index, const InputPosition *position, GError **error)
{
    Input *input = &walk->input;
    /* A checksum comes after its data. Unchecked, a damaged file's garbage could reach a database before the error. */
    if (!walk_enter(walk, &span->files[index], error) || !input_file_check(input->file, error))
        return false;
    if (span->planned && index > 0 && walk->file->stamp != input_file_stamp(input->file))
        return input_fail_other_file(input, error);
    InputRange range = {.start = walk->first, .stamp = input_stamp(input, walk->top.layout)};
    if (span->planned && index == 0)
        range = span->range;
    range.end = span->planned && index + 1 == span->count ? span->range.end : INPUT_END;
    if (!input_resume(input, walk->top.layout, &range, position, error))
        return false;
    walk_start(walk);
    return true;
}

InputFormat walk_divider(const FileWalk *walk)
{
    const FileFormat *format = &walk->format;
    return (InputFormat){format->skip_to ? format->skip_to : input_skip_lines_to, format->self, walk->top.layout};
}
