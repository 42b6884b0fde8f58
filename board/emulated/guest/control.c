// control DEVICE NAME VALUE: sets the V4L2 control of that name, which is how vivid's faults are injected.

#include <err.h>
#include <fcntl.h>
#include <linux/videodev2.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

int main(int argc, char **argv) {
    if (argc != 4) errx(2, "usage: control DEVICE NAME VALUE");
    int device = open(argv[1], O_RDWR);
    if (device < 0) err(1, "%s", argv[1]);

    struct v4l2_queryctrl query = {0};
    do {
        query.id |= V4L2_CTRL_FLAG_NEXT_CTRL;
        if (ioctl(device, VIDIOC_QUERYCTRL, &query) < 0) err(1, "no control named %s", argv[2]);
    } while (strcmp((char *)query.name, argv[2]) != 0);

    struct v4l2_control control = {.id = query.id, .value = atoi(argv[3])};
    if (ioctl(device, VIDIOC_S_CTRL, &control) < 0) err(1, "%s", argv[2]);
    return 0;
}
