#include "worker/artifacts/file/output/watch.h"

#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

/* One for the process, since closing it takes milliseconds. Nobody reads it: a watch that has fired is gone. */
static int notifier = -1;

SegmentWatch segment_watch_start(const char *path, Segment segment)
{
    if (notifier < 0)
        notifier = inotify_init1(IN_CLOEXEC);
    int number = inotify_add_watch(notifier, path, IN_OPEN | IN_CLOSE_WRITE | IN_ONESHOT);
    SegmentWatch watch = {MAX(number, 0)};
    if (segment.length > 0 && !segment_is_untouched(path, segment))
        segment_watch_end(&watch);
    return watch;
}

void segment_watch_check_length(SegmentWatch *watch, int fd, uint64_t synced)
{
    if (watch->number && synced > 0 && lseek(fd, 0, SEEK_HOLE) < (off_t)synced)
        segment_watch_end(watch);
}

bool segment_watch_end(SegmentWatch *watch)
{
    bool quiet = watch->number && inotify_rm_watch(notifier, watch->number) == 0;
    watch->number = 0;
    return quiet;
}

/* A closed segment's time of change has this for its nanoseconds, so that any later write shows, however soon. */
static long mark_of(Segment segment)
{
    return (long)((segment.blocks_hash ^ segment.rest_hash) % 999999999) + 1;
}

void segment_mark(int fd, Segment segment)
{
    (void)futimens(fd, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, {time(NULL) - 1, mark_of(segment)}});
}

bool segment_is_untouched(const char *path, Segment segment)
{
    struct stat status;
    return lstat(path, &status) == 0 && (uint64_t)status.st_size == segment.length &&
           status.st_mtim.tv_nsec == mark_of(segment);
}
