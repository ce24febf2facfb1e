#include "worker/artifacts/file/output/blocks.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MEMORY_SIZE = BLOCKS_IN_USE * OUTPUT_BLOCK_SIZE };

/* Of the file that was closed last. Fresh memory has to be zeroed, which a small partition would notice. */
static char *spare_memory;

/* In a huge page a block is one piece of memory, which the disk takes in a single request. */
static BlockFile block_file_open(int fd, bool may_be_large)
{
    BlockFile file = {.open = true, .fd = fd};
    char *memory = spare_memory ? g_steal_pointer(&spare_memory) : g_aligned_alloc(1, MEMORY_SIZE, MEMORY_SIZE);
    if (may_be_large)
        madvise(memory, MEMORY_SIZE, MADV_HUGEPAGE);
    for (size_t i = 0; i < BLOCKS_IN_USE; i++)
        file.blocks[i].data = memory + i * OUTPUT_BLOCK_SIZE;
    return file;
}

static size_t block_index(uint64_t offset)
{
    return offset / OUTPUT_BLOCK_SIZE % BLOCKS_IN_USE;
}

static Block *block_at(BlockFile *file, uint64_t offset)
{
    return &file->blocks[block_index(offset)];
}

/* A file system that refuses the flag is simply used through the cache. */
static void set_direct(BlockFile *file, bool direct)
{
    if (file->direct != direct)
        (void)fcntl(file->fd, F_SETFL, direct ? O_DIRECT : 0);
    file->direct = direct;
}

/* Moves any number of bytes, at once and through the cache. */
static bool transfer_now(BlockFile *file, int operation, char *data, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        set_direct(file, false);
        off_t at = (off_t)(offset + done);
        ssize_t moved = operation == LIO_WRITE ? pwrite(file->fd, data + done, size - done, at)
                                               : pread(file->fd, data + done, size - done, at);
        if (moved == 0)
            errno = ENODATA;
        if (moved <= 0 && errno != EINTR)
            return false;
        done += (size_t)MAX(moved, 0);
    }
    return true;
}

static bool transfer_start(BlockFile *file, int operation, uint64_t offset)
{
    Block *block = block_at(file, offset);
    set_direct(file, true);
    block->request = (struct aiocb){
        .aio_fildes = file->fd,
        .aio_lio_opcode = operation,
        .aio_buf = block->data,
        .aio_nbytes = OUTPUT_BLOCK_SIZE,
        .aio_offset = (off_t)offset,
        .aio_sigevent.sigev_notify = SIGEV_NONE,
    };
    block->busy = (operation == LIO_WRITE ? aio_write(&block->request) : aio_read(&block->request)) == 0;
    return block->busy;
}

/* Returns 0 or an error number. */
static int transfer_wait(Block *block)
{
    const struct aiocb *request = &block->request;
    int failure;
    while ((failure = aio_error(request)) == EINPROGRESS)
        aio_suspend(&request, 1, NULL);
    block->busy = false;
    return failure;
}

/* The rest of a short transfer is tried at once, which gives the reason for it. EINVAL means that this file system
 * wants a stricter alignment, and has moved nothing. */
static bool transfer_finish(BlockFile *file, Block *block)
{
    if (!block->busy)
        return true;
    errno = transfer_wait(block);
    if (errno != 0 && errno != EINVAL)
        return false;
    size_t done = errno == 0 ? (size_t)aio_return(&block->request) : 0;
    return transfer_now(file, block->request.aio_lio_opcode, block->data + done, OUTPUT_BLOCK_SIZE - done,
                        (uint64_t)block->request.aio_offset + done);
}

void block_file_close(BlockFile *file)
{
    if (!file->open)
        return;
    for (size_t i = 0; i < BLOCKS_IN_USE; i++)
        if (file->blocks[i].busy)
            transfer_wait(&file->blocks[i]);
    g_aligned_free(spare_memory);
    spare_memory = file->blocks[0].data;
    close(file->fd);
    *file = (BlockFile){0};
}

bool block_writer_open(BlockWriter *writer, int fd, uint64_t length)
{
    *writer = (BlockWriter){.file = block_file_open(fd, true), .length = length, .flushed = length};
    size_t rest = length % OUTPUT_BLOCK_SIZE;
    return transfer_now(&writer->file, LIO_READ, block_at(&writer->file, length)->data, rest, length - rest) &&
           ftruncate(fd, (off_t)length) == 0;
}

bool block_writer_add(BlockWriter *writer, const char *data, size_t size)
{
    BlockFile *file = &writer->file;
    while (size > 0) {
        Block *block = block_at(file, writer->length);
        if (!transfer_finish(file, block))
            return false;
        size_t used = writer->length % OUTPUT_BLOCK_SIZE, taken = MIN(size, OUTPUT_BLOCK_SIZE - used);
        memcpy(block->data + used, data, taken);
        data += taken;
        size -= taken;
        writer->length += taken;
        if (used + taken == OUTPUT_BLOCK_SIZE) {
            writer->flushed = writer->length;
            if (!transfer_start(file, LIO_WRITE, writer->length - OUTPUT_BLOCK_SIZE))
                return false;
        }
    }
    return true;
}

/* The unfinished block stays in memory, and is written again once it is whole. */
bool block_writer_flush(BlockWriter *writer)
{
    BlockFile *file = &writer->file;
    for (size_t i = 0; i < BLOCKS_IN_USE; i++)
        if (!transfer_finish(file, &file->blocks[i]))
            return false;
    char *unflushed = block_at(file, writer->flushed)->data + writer->flushed % OUTPUT_BLOCK_SIZE;
    if (!transfer_now(file, LIO_WRITE, unflushed, writer->length - writer->flushed, writer->flushed))
        return false;
    writer->flushed = writer->length;
    return true;
}

BatchBytes block_writer_rest(const BlockWriter *writer)
{
    return (BatchBytes){writer->file.blocks[block_index(writer->length)].data, writer->length % OUTPUT_BLOCK_SIZE};
}

void block_reader_open(BlockReader *reader, int fd, uint64_t length)
{
    *reader = (BlockReader){.file = block_file_open(fd, length >= OUTPUT_BLOCK_SIZE), .length = length};
}

bool block_reader_next(BlockReader *reader, BatchBytes *bytes)
{
    BlockFile *file = &reader->file;
    uint64_t whole = reader->length / OUTPUT_BLOCK_SIZE;
    for (; reader->requested < MIN(whole, reader->delivered + BLOCKS_IN_USE); reader->requested++)
        if (!transfer_start(file, LIO_READ, reader->requested * OUTPUT_BLOCK_SIZE))
            return false;

    uint64_t offset = MIN(reader->length, reader->delivered * OUTPUT_BLOCK_SIZE);
    reader->delivered++;
    Block *block = block_at(file, offset);
    *bytes = (BatchBytes){block->data, MIN(reader->length - offset, OUTPUT_BLOCK_SIZE)};
    return block->busy ? transfer_finish(file, block) : transfer_now(file, LIO_READ, block->data, bytes->size, offset);
}
