"""The host's view of the GPIO lines: the virt board's PL061, and the Pi 3's own controller."""

import re

from .machine import Machine
from .protocol import Message, parse

RALLY, RECORDING, STATUS, BUTTON = 0, 1, 2, 4
LIGHTS = f'chip = "/dev/gpiochip0"\nrally = {RALLY}\nrecording = {RECORDING}\nstatus = {STATUS}\n'

PL061_LEVELS = 0x090303FC

PI_RALLY, PI_STATUS = 17, 22
PI_FUNCTION_SELECT, PI_LEVELS = 0x3F200000, 0x3F200034


def timeline(machine: Machine, pin: int) -> list[bool | Message]:
    """A light's edges and the UART's messages, in the order in which the guest wrote them to the hardware.

    The trace mixes the UART with the console, but the driver writes each message in one go.
    """
    events: list[bool | Message] = []
    lit, text = False, ""
    for entry in machine.trace.read_text().splitlines():
        if level := re.fullmatch(rf"pl061_set_output .* output {pin} to ([01])", entry):
            if lit != (lit := level[1] == "1"):
                events.append(lit)
        elif written := re.fullmatch(r"pl011_write addr 0x000 value (\w+) reg DR", entry):
            text += chr(int(written[1], 16))
            if text.endswith("\n"):
                events += map(parse, re.findall(r"\$TT1.*\n", text))
                text = ""
    return events


def longest_silence_s(machine: Machine) -> float:
    """The longest time without a STATE line, by the readings of the guest's clock that lie between two of them."""
    written = re.findall(r"pl011_write addr 0x000 value (\w+) reg DR", machine.trace.read_text())
    text = "".join(chr(int(value, 16)) for value in written)
    longest_s = 0.0
    for silence in text.split(",STATE,")[1:]:
        if uptimes := [float(uptime) for uptime in re.findall(r"uptime (\d+\.\d\d)", silence)]:
            longest_s = max(longest_s, uptimes[-1] - uptimes[0])
    return longest_s


def is_lit(machine: Machine, pin: int) -> bool:
    return int(machine.qtest(f"readl {PL061_LEVELS}"), 16) >> pin & 1 == 1


def set_button(machine: Machine, *, pressed: bool) -> None:
    devices = machine.qmp("qom-list", path="/machine/unattached")
    (pl061,) = (device["name"] for device in devices if device["type"] == "child<pl061>")
    machine.qtest(f"set_irq_in /machine/unattached/{pl061} unnamed-gpio-in {BUTTON} {int(not pressed)}")


def pi_is_output(machine: Machine, pin: int) -> bool:
    register, place = divmod(pin, 10)
    return int(machine.qtest(f"readl {PI_FUNCTION_SELECT + 4 * register}"), 16) >> 3 * place & 0b111 == 1


def pi_is_high(machine: Machine, pin: int) -> bool:
    return int(machine.qtest(f"readl {PI_LEVELS}"), 16) >> pin & 1 == 1
