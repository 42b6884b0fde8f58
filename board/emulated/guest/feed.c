// feed DEVICE FOURCC WIDTH HEIGHT RATE TIMES FRAME_FILE...: plays frames into a v4l2loopback device, TIMES over.
//
// It begins once the device has a reader. The frames are stamped as RATE a second, and sent as slowly as the guest
// needs. Before it sends one, it prints how many that makes.

#include <err.h>
#include <fcntl.h>
#include <linux/videodev2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define ASK(device, request, argument) (ioctl(device, request, argument) < 0 ? err(1, #request) : (void)0)

enum { BUFFERS = 4, POLL_US = 33333, OUTPUT = V4L2_BUF_TYPE_VIDEO_OUTPUT };
// v4l2loopback's own event, whose payload starts with the number of readers that are streaming.
enum { READERS_CHANGED = V4L2_EVENT_PRIVATE_START + 0x08E00001 };
// Half of the silence that rallybox takes for a stalled camera.
enum { LONGEST_WAIT_US = 1000000 };

static long now_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static double idle_s(void) {
    double idle;
    FILE *uptime = fopen("/proc/uptime", "r");
    if (!uptime || fscanf(uptime, "%*f %lf", &idle) != 1) err(1, "/proc/uptime");
    fclose(uptime);
    return idle;
}

// Once the guest's only processor has been idle, rallybox has finished with the last frame.
static void wait_until_idle(void) {
    double before = idle_s();
    long deadline = now_us() + LONGEST_WAIT_US;
    do usleep(POLL_US);
    while (idle_s() == before && now_us() < deadline);
}

static void wait_for_reader(int device) {
    struct v4l2_event_subscription subscription = {.type = READERS_CHANGED, .flags = V4L2_EVENT_SUB_FL_SEND_INITIAL};
    ASK(device, VIDIOC_SUBSCRIBE_EVENT, &subscription);
    struct v4l2_event event;
    do ASK(device, VIDIOC_DQEVENT, &event);
    while (event.u.data[0] == 0);
}

static void send_frame(int device, unsigned index, const char *path, long time_us) {
    struct v4l2_buffer buffer = {.index = index, .type = OUTPUT, .memory = V4L2_MEMORY_MMAP};
    ASK(device, VIDIOC_QUERYBUF, &buffer);
    void *memory = mmap(NULL, buffer.length, PROT_READ | PROT_WRITE, MAP_SHARED, device, buffer.m.offset);
    if (memory == MAP_FAILED) err(1, "mmap");
    int file = open(path, O_RDONLY);
    ssize_t size = file < 0 ? -1 : read(file, memory, buffer.length);
    if (size < 0) err(1, "%s", path);
    close(file);
    munmap(memory, buffer.length);

    buffer.bytesused = size;
    buffer.timestamp = (struct timeval){time_us / 1000000, time_us % 1000000};
    ASK(device, VIDIOC_QBUF, &buffer);
}

int main(int argc, char **argv) {
    if (argc < 8 || strlen(argv[2]) != 4) errx(2, "usage: feed DEVICE FOURCC WIDTH HEIGHT RATE TIMES FRAME_FILE...");
    int frames_per_s = atoi(argv[5]), times = atoi(argv[6]), file_count = argc - 7;
    char **files = argv + 7;
    int device = open(argv[1], O_RDWR);
    if (device < 0) err(1, "%s", argv[1]);

    struct v4l2_format format = {.type = OUTPUT, .fmt.pix = {.width = atoi(argv[3]), .height = atoi(argv[4])}};
    memcpy(&format.fmt.pix.pixelformat, argv[2], 4);
    ASK(device, VIDIOC_S_FMT, &format);
    struct v4l2_requestbuffers buffers = {.count = BUFFERS, .type = OUTPUT, .memory = V4L2_MEMORY_MMAP};
    ASK(device, VIDIOC_REQBUFS, &buffers);
    ASK(device, VIDIOC_STREAMON, &format.type);

    wait_for_reader(device);
    long first_us = now_us();
    for (long number = 0; number < times * file_count; number++) {
        dprintf(STDOUT_FILENO, "frame %ld\n", number + 1);
        long time_us = first_us + number * 1000000 / frames_per_s;
        send_frame(device, number % buffers.count, files[number % file_count], time_us);
        wait_until_idle();
    }
    return 0;
}
