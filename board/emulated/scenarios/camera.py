"""The kernel's test camera, vivid, fails in each way that it can."""

from collections.abc import Iterator

from ..box import HEAL_S, START_S, UART, Box, start
from ..machine import VIRT, Machine
from . import Bench

LOAD_VIVID = "modprobe vivid node_types=1 num_inputs=1 input_types=0"
VIVID_DRIVER = "/sys/bus/platform/drivers/vivid"
# Longer than the 2 s in which a camera that gives no frames is found out, so no FAULT for this long means frames.
STEADY_S = 3
# Whether the scene model takes the test card for a table is beside the point.
WATCHING = "SEARCH|READY"


def camera_faults(bench: Bench) -> Iterator[str]:
    with bench.boot(VIRT) as machine, start(machine, source="auto", port=UART) as box:
        box.wait_for("STATE", "FAULT", START_S)
        box.stays("FAULT", STEADY_S)
        machine.shell(LOAD_VIVID)
        expect_recovery(box)
        yield "no camera at boot is a FAULT until one is plugged in"

        machine.shell(f"echo vivid.0 >{VIVID_DRIVER}/unbind")
        expect_lasting_fault(box)
        machine.shell(f"echo vivid.0 >{VIVID_DRIVER}/bind")
        expect_recovery(box)
        yield "an unplugged camera is a FAULT until it is put back"

        control(machine, "Percentage of Dropped Buffers", 100)
        expect_lasting_fault(box)
        control(machine, "Percentage of Dropped Buffers", 0)
        expect_recovery(box)
        yield "a stalled stream is a FAULT until frames come again"

        # vivid reconnects when its last user closes it, so the shell holds it open.
        machine.shell("exec 7<$(echo /dev/video*)")
        control(machine, "Disconnect", 1)
        expect_lasting_fault(box)
        machine.shell("exec 7<&-")
        expect_recovery(box)
        yield "a disconnected device is a FAULT until it reconnects"

        control(machine, "Inject Fatal Streaming Error", 1)
        box.wait_for("STATE", "FAULT", HEAL_S)
        expect_recovery(box)
        yield "a fatal streaming error is a FAULT until the stream is rebuilt"

        box.stop()
        yield "SIGTERM ends it with status 0 within 2 s"


def webcam(bench: Bench) -> Iterator[str]:
    with bench.boot(VIRT) as machine, start(machine, source="webcam:0", port=UART) as box:
        box.wait_for("STATE", "FAULT", START_S)
        machine.shell(LOAD_VIVID)
        expect_recovery(box)
        box.stop()
        yield "nokhwa takes frames from a webcam"


def control(machine: Machine, name: str, value: int) -> None:
    machine.shell(f"control /dev/video* '{name}' {value}")


def expect_lasting_fault(box: Box) -> None:
    box.wait_for("STATE", "FAULT", HEAL_S)
    box.stays("FAULT", STEADY_S)


def expect_recovery(box: Box) -> None:
    box.wait_for("STATE", WATCHING, HEAL_S)
    box.stays(WATCHING, STEADY_S)
