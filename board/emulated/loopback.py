"""A camera that shows the simulated match, through v4l2loopback."""

from .footage import FRAMES_PER_S, HEIGHT, SMALL_HEIGHT, SMALL_WIDTH, WIDTH
from .machine import Machine

COUNTS = "/tmp/frames"


def connect(machine: Machine, fourcc: str) -> None:
    """It plays the match once."""
    feed(machine, fourcc, f"{WIDTH} {HEIGHT} {FRAMES_PER_S} 1 /footage/{fourcc}/* >/dev/null")


def connect_small(machine: Machine, *, frames_per_s: int = FRAMES_PER_S, counts: str = COUNTS) -> None:
    """It plays the match again and again."""
    feed(machine, "MJPG", f"{SMALL_WIDTH} {SMALL_HEIGHT} {frames_per_s} 1000 /footage/small/* >{counts}")


def feed(machine: Machine, fourcc: str, arguments: str) -> None:
    machine.shell("modprobe v4l2loopback max_buffers=4")
    machine.shell(f"feed /dev/video0 {fourcc} {arguments} & feeder=$!")
    format_file = "/sys/class/video4linux/video0/format"
    machine.wait_for("camera", lambda: fourcc in machine.shell(f"cat {format_file}"), 10)


def frames_sent(machine: Machine) -> int:
    return int(machine.shell(f"tail -1 {COUNTS}").removeprefix("frame "))
