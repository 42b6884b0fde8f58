"""An emulated board, with the host's ends of its console, its serial ports and its pins."""

import json
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .failure import expect
from .parts import KERNEL, PI_DEVICE_TREE, QEMU
from .wire import Wire

VIRT = [
    *("-M", "virt", "-cpu", "cortex-a72", "-m", "1G", "-device", "qemu-xhci"),
    *("-serial", "chardev:console", "-serial", "chardev:uart"),
    # The guest's clock advances 4 ns per instruction, so a slow or busy host causes no timeout in the guest.
    *("-icount", "shift=2"),
    *("-trace", "pl061_set_output", "-trace", "pl011_write"),
    *("-append", "console=ttyAMA0 loglevel=1 panic=-1"),
]
PI_3 = [
    *("-M", "raspi3b", "-dtb", str(PI_DEVICE_TREE)),
    *("-serial", "null", "-serial", "chardev:console"),
    # Debian's kernel has no /dev/gpiomem, so rppal maps the registers through /dev/mem.
    *("-append", "console=ttyS1 loglevel=1 panic=-1 iomem=relaxed"),
]


@dataclass(frozen=True)
class Saved:
    """A board at one moment, without its disks."""

    memory: Path
    # The beginning of the line that each wire was carrying.
    half_lines: dict[str, bytes]


class Machine:
    qemu: subprocess.Popen[bytes]

    def __init__(self, logs: Path) -> None:
        self.trace = logs / "trace.log"
        self.wires = {name: Wire(logs / f"{name}.log") for name in ["console", "uart", "usb", "qmp", "qtest"]}

    def shell(self, command: str) -> str:
        """Runs a line in the guest's one shell, which keeps its variables and its jobs."""
        self.wires["console"].send(command)
        return self.finish(command)

    def finish(self, command: str) -> str:
        output = ""
        while not (line := self.wires["console"].read_line()).startswith("@status "):
            output += line.replace("\r", "")
        status = int(line.split()[1])
        expect(status == 0, f"`{command}` exited with {status}: {output.strip()}")
        return output.strip()

    def uptime_s(self) -> float:
        return float(self.shell("read -r uptime idle </proc/uptime; echo uptime $uptime").split()[-1])

    def wait_for(self, what: str, happened: Callable[[], bool], within_s: float) -> None:
        """The limit is on the guest's clock."""
        deadline = self.uptime_s() + within_s
        while not happened():
            expect(self.uptime_s() < deadline or happened(), f"no {what} within {within_s} s")
            # No multiple of a light's period, so that polling sees both its levels.
            self.shell("usleep 130000")

    def qmp(self, command: str, **arguments: object) -> Any:
        self.wires["qmp"].send(json.dumps({"execute": command, "arguments": arguments}))
        while "return" not in (reply := json.loads(self.wires["qmp"].read_line())):
            expect("error" not in reply, f"qemu refused {command}: {reply}")
        return reply["return"]

    def qtest(self, command: str) -> str:
        self.wires["qtest"].send(command)
        status, _, value = self.wires["qtest"].read_line().strip().partition(" ")
        expect(status == "OK", f"qemu refused {command}: {value}")
        return value

    def save(self, memory: Path) -> Saved:
        """Stops the board for good."""
        self.qmp("stop")
        self.qmp("migrate-set-parameters", **{"max-bandwidth": 1 << 40})
        self.migrate("migrate", memory)
        self.cut_power()
        return Saved(memory, {name: wire.partial for name, wire in self.wires.items()})

    def restore(self, saved: Saved) -> None:
        for name in ["console", "uart"]:
            self.wires[name].partial = saved.half_lines[name]
        self.migrate("migrate-incoming", saved.memory)
        self.qmp("cont")

    def migrate(self, command: str, memory: Path) -> None:
        self.qmp(command, uri=f"file:{memory}")
        while (progress := self.qmp("query-migrate")).get("status") != "completed":
            expect(progress.get("status") != "failed", f"qemu could not {command}: {progress}")
            time.sleep(0.02)

    def cut_power(self) -> None:
        self.qemu.kill()
        self.qemu.wait()
        for wire in self.wires.values():
            wire.listener.join()


@contextmanager
def boot(model: list[str], initrd: Path, logs: Path, saved: Saved | None = None) -> Iterator[Machine]:
    logs.mkdir(parents=True, exist_ok=True)
    machine = Machine(logs)
    command: list[str | Path] = [QEMU, *model, "-accel", "tcg", "-nodefaults", "-display", "none", "-no-reboot"]
    command += ["-kernel", KERNEL, "-initrd", initrd, "-D", machine.trace]
    command += ["-incoming", "defer"] if saved else []
    for name, wire in machine.wires.items():
        command += ["-chardev", f"socket,id={name},fd={wire.far.fileno()}"]
    command += ["-mon", "qmp,mode=control", "-qtest", "chardev:qtest", "-qtest-log", "none"]

    with subprocess.Popen(command, pass_fds=[wire.far.fileno() for wire in machine.wires.values()]) as qemu:
        machine.qemu = qemu
        try:
            for wire in machine.wires.values():
                wire.far.close()
            machine.qmp("qmp_capabilities")
            if saved:
                machine.restore(saved)
            else:
                machine.finish("boot")
            yield machine
        finally:
            qemu.kill()
