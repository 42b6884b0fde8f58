"""The stick and the encoder fail in each way that they can, in one run of the box."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from .. import loopback, pins, recordings, stick
from ..box import RECORD_S, START_S, UART, Box, start
from ..failure import expect
from ..footage import FRAMES_PER_S, frame_count
from ..stick import MOUNT_POINT, STORE, Stick
from . import Bench

# Of the guest's clock, in which a lasting fault has to stay reported.
STEADY_S = 3
# Of footage, which takes the guest longer.
STALL_S = 10
# STATE is due every second. The one slow processor is fully taken, which alone has made gaps of 1.4 s.
LONGEST_SILENCE_S = 2.5


def disk_faults(bench: Bench) -> Iterator[str]:
    with tempfile.TemporaryDirectory(dir=bench.logs) as scratch:
        usb = Stick(Path(scratch), "ext4")
        usb.format()
        with bench.boot(usb.board(plugged_in=False)) as machine:
            stick.prepare(machine)
            loopback.connect_small(machine)
            gpio = pins.LIGHTS + "button = false"
            with start(machine, source="/dev/video0", port=UART, gpio=gpio, store=STORE) as box:
                yield from faults(bench, box, usb)


def faults(bench: Bench, box: Box, usb: Stick) -> Iterator[str]:
    machine = box.machine
    box.wait_for("STATE", "READY", START_S)
    expect_lasting_fault(box)
    expect_bare_mount_point(box)
    usb.plug_in(machine)
    usb.mount(machine)
    expect_recording(box, True)
    yield "nothing is written under a bare mount point, and recording begins when the stick is mounted"

    first = loopback.frames_sent(machine)
    machine.shell(f"fsfreeze --freeze {MOUNT_POINT}")
    expect_recording(box, False)
    wait_for_frames(box, first + STALL_S * FRAMES_PER_S)
    machine.shell(f"fsfreeze --unfreeze {MOUNT_POINT}")
    last = loopback.frames_sent(machine)
    expect_recording(box, True)
    wait_for_frames(box, last + 3 * FRAMES_PER_S)
    # Nothing may change while it is copied.
    machine.shell(f"fsfreeze --freeze {MOUNT_POINT}")
    store = usb.copy_store(machine, bench.logs / "stalled")
    machine.shell(f"fsfreeze --unfreeze {MOUNT_POINT}")
    expect(first < frame_count(), "recording began too late to tell one playing of the match from the next")
    missing = set(range(first, last)) - set(recordings.frames_in(bench.host_binary, store))
    expect(not missing, f"the stall lost the frames {sorted(missing)}")
    expect_recording(box, True)
    yield f"a stall of {STALL_S} s is reported, and loses no frame"

    machine.shell(f"fallocate -l $(($(stat -f -c '%a * %S' {MOUNT_POINT}) - 65536)) {MOUNT_POINT}/other")
    machine.shell(f"cat /dev/zero >>{MOUNT_POINT}/other || true")
    expect_lasting_fault(box)
    machine.shell(f"rm {MOUNT_POINT}/other")
    expect_recording(box, True)
    yield "a disk that another file fills stops the recording until there is room"

    machine.shell("echo u >/proc/sysrq-trigger")
    expect_lasting_fault(box)
    machine.shell(f"mount -o remount,rw {MOUNT_POINT}")
    expect_recording(box, True)
    yield "a disk that is forced read-only stops it until the disk is writable"

    stick.pull_out(machine)
    expect_lasting_fault(box)
    # As systemd does when a device is gone.
    machine.shell(f"umount -l {MOUNT_POINT}")
    expect_lasting_fault(box)
    expect_bare_mount_point(box)
    usb.plug_in(machine)
    usb.mount(machine)
    expect_recording(box, True)
    yield "a pulled stick stops it until the stick is back, and nothing is written in its place"

    machine.shell("kill -9 $(grep -l 'libx26[4]' /proc/[0-9]*/cmdline | cut -d/ -f3)")
    expect_recording(box, False)
    expect_recording(box, True)
    yield "a killed encoder is reported and started again"

    box.stop(RECORD_S)
    recordings.expect_videos_to_decode(usb.copy_store(machine, bench.logs / "store"))
    silence_s = pins.longest_silence_s(machine)
    expect(silence_s <= LONGEST_SILENCE_S, f"no STATE came for {silence_s:.2f} s")
    yield f"through all this STATE is never seen to pause for over {silence_s:.2f} s, and every MP4 decodes"


def expect_recording(box: Box, recording: bool) -> None:
    box.wait_for_recording(recording)
    light = f"recording light {'on' if recording else 'off'}"
    box.machine.wait_for(light, lambda: pins.is_lit(box.machine, pins.RECORDING) == recording, 1)


def expect_lasting_fault(box: Box) -> None:
    expect_recording(box, False)
    until_s = box.machine.uptime_s() + STEADY_S
    box.machine.wait_for("end", lambda: box.machine.uptime_s() > until_s, 2 * STEADY_S)
    flags = {message.fields[3] for message in box.messages()[box.awaited :] if message.kind == "STATE"}
    expect(flags == {"0"}, f"during the fault STATE gave `recording` as {sorted(flags)}")
    expect(not pins.is_lit(box.machine, pins.RECORDING), "during the fault the recording light is on")


def expect_bare_mount_point(box: Box) -> None:
    written = box.machine.shell(f"find {MOUNT_POINT} -mindepth 1")
    expect(not written, f"with no stick mounted it wrote {written}")


def wait_for_frames(box: Box, count: int) -> None:
    # The camera waits a second at most for each.
    box.machine.wait_for(f"frame {count}", lambda: loopback.frames_sent(box.machine) >= count, count)
