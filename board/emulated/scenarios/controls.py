"""The serial adapter, the button and the lights. There is no camera, so the state at rest is FAULT."""

from collections.abc import Iterator

from .. import pins
from ..box import HEAL_S, START_S, UART, Box, start
from ..failure import expect
from ..machine import PI_3, VIRT, Machine
from . import Bench

# The Pi's guest clock follows the host's, so its limits only end a run that has failed.
PI_PATIENCE_S = 120


def usb_serial(bench: Bench) -> Iterator[str]:
    with bench.boot(VIRT) as machine:
        machine.shell("modprobe xhci_pci && modprobe ftdi_sio")
        plug_in(machine, "ttyUSB0")
        with start(machine, source="auto", port="/dev/ttyUSB0") as box:
            box.wait_for("STATE", "FAULT", START_S)
            expect_commands_to_work(box)
            yield "PAUSE and RESUME through a USB serial adapter are acknowledged and obeyed"

            pull_out(box)
            plug_in(machine, "ttyUSB0")
            box.wait_for("STATE", "FAULT", HEAL_S)
            yield "an adapter that is pulled and put back gives lines again"

            # A name that is still open is not given out again.
            machine.shell("exec 7</dev/ttyUSB0")
            pull_out(box)
            plug_in(machine, "ttyUSB1")
            box.wait_for("STATE", "FAULT", HEAL_S)
            expect_commands_to_work(box)
            box.stop()
            yield "an adapter that comes back under another name works both ways"

        with start(machine, source="auto", port="auto") as box:
            box.wait_for("STATE", "FAULT", START_S)
            box.stop()
            yield 'port = "auto" finds the adapter'


def expect_commands_to_work(box: Box) -> None:
    for command, state in [("PAUSE", "PAUSED"), ("RESUME", "FAULT")]:
        sent = len(box.messages())
        box.wire.send(command)
        box.wait_for("ACK", command, HEAL_S)
        box.wait_for("STATE", state, HEAL_S)
        answers = [message for message in box.messages()[sent:] if message.kind != "STATE"]
        expect(len(answers) == 1, f"{command} was answered with {answers}")


def plug_in(machine: Machine, name: str) -> None:
    machine.qmp("device_add", driver="usb-serial", id="adapter", chardev="usb", serial="A1")
    machine.wait_for(name, lambda: name in machine.shell("ls /dev"), 10)


def pull_out(box: Box) -> None:
    box.machine.qmp("device_del", id="adapter")
    box.machine.wait_for("unplug", lambda: "ttyUSB" not in box.machine.shell("ls /dev"), 10)
    box.machine.shell("sleep 2")
    box.forget()


def button(bench: Bench) -> Iterator[str]:
    with bench.boot(VIRT) as machine:
        pins.set_button(machine, pressed=False)
        with start(machine, source="auto", port=UART, gpio=pins.LIGHTS + f"button = {pins.BUTTON}") as box:
            box.wait_for("STATE", "FAULT", START_S)
            for before, after in [("FAULT", "PAUSED"), ("PAUSED", "FAULT")]:
                box.stays(before, 3)
                pins.set_button(machine, pressed=True)
                box.wait_for("STATE", after, HEAL_S)
                pins.set_button(machine, pressed=False)
            box.stop()
            yield "holding the button pauses, and holding it again resumes"


def raspberry_pi(bench: Bench) -> Iterator[str]:
    with bench.boot(PI_3) as machine, start(machine, source="auto", port="none", gpio='chip = "auto"') as box:
        for level in [True, False] * 2:
            await_pi_level(machine, pins.PI_STATUS, level)
        expect(all(pins.pi_is_output(machine, pin) for pin in [pins.PI_STATUS, pins.PI_RALLY]), "a light is no output")
        expect(not pins.pi_is_high(machine, pins.PI_RALLY), "the rally light is on")
        expect("/dev/mem" in machine.shell("cat /proc/$rallybox/maps"), "the pins are not driven through rppal")
        box.stop(PI_PATIENCE_S)
        yield "rppal blinks the status light on a Raspberry Pi 3"


def await_pi_level(machine: Machine, pin: int, high: bool) -> None:
    machine.wait_for(f"edge on GPIO {pin}", lambda: pins.pi_is_high(machine, pin) == high, PI_PATIENCE_S)
