"""One run of rallybox in a guest, as a scoreboard sees it."""

import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from .failure import Failure, expect
from .machine import Machine
from .protocol import Message, parse

UART = "/dev/ttyAMA1"
NO_PINS = 'chip = "none"'
# Loading the models takes the slow guest several seconds.
START_S = 60
# What rallybox promises on a real board.
HEAL_S = 5
STOP_S = 2
# The guest takes seconds to start ffmpeg, and several more over each second of footage.
RECORD_S = 60


class Box:
    def __init__(self, machine: Machine, wire: str) -> None:
        self.machine = machine
        self.wire = machine.wires[wire]
        self.received: list[Message] = []
        self.awaited = 0

    def messages(self) -> list[Message]:
        self.received += map(parse, self.wire.unread_lines())
        return self.received

    def forget(self) -> None:
        """Passes over all that has arrived, and the half of a line that a pulled adapter may leave."""
        self.wire.discard()
        self.awaited = len(self.received)

    def wait_for(self, kind: str, first_field: str, within_s: float) -> None:
        """Waits for such a message, later than the last one that was waited for. `first_field` is a pattern."""
        self.wait_for_field(kind, 0, first_field, within_s)

    def wait_for_recording(self, recording: bool) -> None:
        """Waits for a STATE that says so, from now on."""
        self.awaited = len(self.messages())
        self.wait_for_field("STATE", 3, str(int(recording)), RECORD_S)

    def wait_for_field(self, kind: str, place: int, pattern: str, within_s: float) -> None:
        def arrived() -> bool:
            for index, message in enumerate(self.messages()[self.awaited :], self.awaited):
                if message.kind == kind and re.fullmatch(pattern, message.fields[place]):
                    self.awaited = index + 1
                    return True
            self.machine.shell("kill -0 $rallybox")
            return False

        self.machine.wait_for(f"{kind}{',*' * place},{pattern}", arrived, within_s)

    def stays(self, state: str, for_s: int) -> None:
        """No state that does not match is reported from the last message that was waited for until `for_s` from now."""
        self.machine.shell(f"sleep {for_s}")
        states = {message.fields[0] for message in self.messages()[self.awaited :] if message.kind == "STATE"}
        stayed = bool(states) and all(re.fullmatch(state, seen) for seen in states)
        expect(stayed, f"the state should have stayed {state}, but was {sorted(states)}")
        self.awaited = len(self.received)

    def stop(self, within_s: float = STOP_S) -> None:
        """Sends SIGTERM and expects exit status 0."""
        self.machine.shell("kill $rallybox")
        self.machine.wait_for("exit", lambda: not self.machine.shell("pidof rallybox || true"), within_s)
        self.machine.shell("wait $rallybox")

    def json(self) -> str:
        return self.machine.shell("cat /tmp/events")


def launch(machine: Machine, *, source: str, port: str, gpio: str = NO_PINS, store: str | None = None) -> Box:
    """It records only if it is given a `store`."""
    box = Box(machine, "uart" if port == UART else "usb")
    box.forget()
    config = ["[camera]", f'source = "{source}"', "[serial]", f'port = "{port}"', "[gpio]", *gpio.splitlines()]
    config += [] if store else ["[store]", "record = false"]
    flags = f"--store {store}" if store else ""
    machine.shell(f"printf '%s\\n' {shlex.join(config)} >/tmp/rallybox.toml")
    machine.shell(f"rallybox run --config /tmp/rallybox.toml {flags} --json >/tmp/events 2>/tmp/log & rallybox=$!")
    return box


@contextmanager
def start(machine: Machine, *, source: str, port: str, gpio: str = NO_PINS, store: str | None = None) -> Iterator[Box]:
    try:
        yield launch(machine, source=source, port=port, gpio=gpio, store=store)
    finally:
        # This leaves both in console.log.
        with suppress(Failure):
            machine.shell("cat /tmp/log; dmesg | tail -20")
