"""Pictures of a match go in, and calls come out."""

import math
from collections.abc import Iterator
from itertools import pairwise

from .. import loopback, pins
from ..box import HEAL_S, START_S, UART, start
from ..failure import expect
from ..footage import FRAMES_PER_S, RAW_FORMATS, analyze, expect_same_rallies, read_calls
from ..machine import VIRT
from ..parts import ARM_SYSROOT
from ..protocol import Message
from . import Bench

# Live, a scene result is applied when it arrives, which may be at another frame than in a file.
LIVE_TOLERANCE_S = 0.5
# A share of the picture.
CORNER_TOLERANCE = 0.02


def live_match(bench: Bench) -> Iterator[str]:
    with bench.boot(VIRT) as machine:
        loopback.connect(machine, "MJPG")
        with start(machine, source="/dev/video0", port=UART, gpio=pins.LIGHTS + "button = false") as box:
            box.wait_for("STATE", "READY", START_S)
            machine.shell("wait $feeder")
            box.stop()
            rallies = read_calls(box.json()).rallies
            expect_same_rallies(rallies, bench.reference.rallies, LIVE_TOLERANCE_S)
            yield "a match through V4L2 as MJPEG gives the rallies that `analyze` finds"

            messages = box.messages()
            expect(all(b.seq == a.seq + 1 and b.boot == a.boot for a, b in pairwise(messages)), "a line is missing")
            calls = [(message.kind, int(message.fields[0])) for message in messages if message.kind != "STATE"]
            due = [(kind, rally.number) for rally in rallies for kind in ["START", "END"]]
            expect(calls == due, f"the serial line said {calls}, not {due}")
            ends = [message for message in messages if message.kind == "END"]
            for end, rally in zip(ends, rallies, strict=True):
                expect(abs(int(end.fields[3]) / 1000 - (rally.end_s - rally.start_s)) < 0.01, f"{end} is not {rally}")
            last_state = [message for message in messages if message.kind == "STATE"][-1]
            expect(int(last_state.fields[1]) == rallies[-1].number, f"{last_state} does not name the last rally")
            yield "each rally has its START and END on the UART, and STATE repeats the last"

            expect_light_to_follow_calls(pins.timeline(machine, pins.RALLY), len(rallies))
            yield "the rally light comes on with each START and goes off with each END"


def cut_rally(bench: Bench) -> Iterator[str]:
    frames = round(bench.reference.rallies[0].mid_call_s * FRAMES_PER_S)
    with bench.boot(VIRT) as machine:
        machine.shell(f"rm $(ls /footage/MJPG/* | tail -n +{frames + 1})")
        machine.shell("truncate -s 2000 /footage/MJPG/00020; head -c 9000 /bin/busybox >/footage/MJPG/00025")
        loopback.connect(machine, "MJPG")
        with start(machine, source="/dev/video0", port=UART, gpio=pins.LIGHTS + "button = false") as box:
            box.wait_for("STATE", "READY", START_S)
            machine.shell("wait $feeder")
            box.wait_for("START", r"\d+", 0)
            box.wait_for("END", r"\d+", HEAL_S)
            box.wait_for("STATE", "FAULT", HEAL_S)
            expect_light_to_follow_calls(pins.timeline(machine, pins.RALLY), 1)
            box.stop()
            rallies = read_calls(box.json()).rallies
            expect([rally.cut for rally in rallies] == [True], f"expected one rally that is cut, not {rallies}")
            yield "a camera that stops in mid-rally gives END and FAULT, and the rally light goes off"

            counts = machine.shell("tail -1 /tmp/log")
            expect(
                f" {frames - 2} frames" in counts and " 2 corrupt" in counts, f"of {frames} frames it says: {counts}"
            )
            yield "two corrupt MJPEG frames are counted and skipped, and no others"


def expect_light_to_follow_calls(timeline: list[bool | Message], rallies: int) -> None:
    edges = [(index, event) for index, event in enumerate(timeline) if isinstance(event, bool)]
    expect([lit for _, lit in edges] == [True, False] * rallies, f"the rally light's edges were {edges}")
    for index, lit in edges:
        # A STATE line or two may come between a call and its edge.
        near = [event.kind for event in timeline[max(index - 3, 0) : index + 4] if isinstance(event, Message)]
        expect(("START" if lit else "END") in near, f"the rally light went {'on' if lit else 'off'} among {near}")


def raw_formats(bench: Bench) -> Iterator[str]:
    with bench.boot(VIRT) as machine:
        for fourcc in RAW_FORMATS:
            loopback.connect(machine, fourcc)
            with start(machine, source="/dev/video0", port=UART) as box:
                box.wait_for("STATE", "READY", START_S)
                machine.shell("wait $feeder")
                box.stop()
                table = read_calls(box.json()).first_table
            machine.shell("rmmod v4l2loopback")
            error = max(map(math.dist, table, bench.reference.first_table))
            expect(error < CORNER_TOLERANCE, f"in {fourcc} a corner of the table is off by {error:.3f}")
            yield f"a camera that gives {fourcc} shows the table in the same place"


def same_as_host(bench: Bench) -> Iterator[str]:
    calls = analyze("qemu-aarch64", "-L", ARM_SYSROOT, bench.arm_binary)
    # JSON rounds to milliseconds.
    expect_same_rallies(calls.rallies, bench.reference.rallies, 1 / FRAMES_PER_S + 0.001)
    yield "`analyze` on ARM gives the host's rallies to within a frame"
