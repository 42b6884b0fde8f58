// writes MOUNT_POINT: prints the name of each file that is written to there, as it happens.

#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/fanotify.h>
#include <unistd.h>

int main(int argc, char **argv) {
    if (argc != 2) errx(2, "usage: writes MOUNT_POINT");
    int events = fanotify_init(FAN_CLASS_NOTIF, O_RDONLY);
    if (events < 0 || fanotify_mark(events, FAN_MARK_ADD | FAN_MARK_MOUNT, FAN_MODIFY, AT_FDCWD, argv[1]) < 0)
        err(1, "%s", argv[1]);

    struct fanotify_event_metadata event;
    while (read(events, &event, sizeof event) == sizeof event) {
        char link[32], path[PATH_MAX] = {0};
        snprintf(link, sizeof link, "/proc/self/fd/%d", event.fd);
        if (readlink(link, path, sizeof path - 1) > 0) dprintf(STDOUT_FILENO, "wrote %s\n", strrchr(path, '/') + 1);
        close(event.fd);
    }
    err(1, "fanotify");
}
