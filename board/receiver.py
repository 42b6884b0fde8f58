#!/usr/bin/python3
"""Prints what a rallybox says on a serial port, one line per event. The protocol is in docs/serial.md."""

import argparse
import re
import sys
from collections.abc import Iterable, Iterator
from functools import reduce
from operator import xor

import serial  # type: ignore[import-untyped, unused-ignore]

MAX_LINE_BYTES = 80
LINE = re.compile(rb"\$([^$*\x00-\x1f\x7f-\xff]*)\*([0-9A-F]{2})\r\n\Z")


def messages(port: serial.Serial) -> Iterator[list[str]]:
    """Yields the fields of each line whose checksum is right."""
    tail = b""
    while True:
        # Keeping only a line's worth bounds memory, and cuts the "$" off an overlong line.
        tail = (tail + port.read_until(b"\n", MAX_LINE_BYTES))[-MAX_LINE_BYTES:]
        if tail.endswith(b"\n"):
            line, tail = LINE.search(tail), b""
            if line and reduce(xor, line[1], 0) == int(line[2], 16):
                yield line[1].decode().split(",")


def events(lines: Iterable[list[str]]) -> Iterator[str]:
    """Yields each end once, from its END line or else from the STATE lines that repeat it."""
    last_ended: dict[str, int] = {}
    last_state = ""

    def end(boot: str, rally: str, result: str) -> Iterator[str]:
        if rally.isdecimal() and int(rally) > last_ended.get(boot, 0):
            last_ended[boot] = int(rally)
            yield f"end {rally} {result or '?'}"

    for fields in lines:
        match fields:
            case ["TT1", _, _, "START", rally, *_]:
                yield f"start {rally}"
            case ["TT1", _, _, "ABORT", rally, *_]:
                yield f"abort {rally}"
            case ["TT1", boot, _, "END", rally, _, result, *_]:
                yield from end(boot, rally, result)
            case ["TT1", boot, _, "STATE", state, rally, result, *_]:
                yield from end(boot, rally, result)
                if state != last_state:
                    last_state = state
                    yield f"state {state}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("port", metavar="PORT", help="such as /dev/ttyUSB0")
    name = parser.parse_args().port
    try:
        with serial.Serial(name, 115200) as port:
            for event in events(messages(port)):
                print(event, flush=True)
    except OSError as error:
        sys.exit(f"{name}: {error}")
    except KeyboardInterrupt:
        pass


if __name__ == "__main__":
    main()
