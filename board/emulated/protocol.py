"""Reads the serial protocol strictly: any line that a scoreboard would have to drop is a failure."""

import re
from dataclasses import dataclass
from functools import reduce
from operator import xor

from .failure import Failure, expect

LINE = re.compile(r"\$(TT1,(\d+),(\d+),([A-Z]+),([^*$]*))\*([0-9A-F]{2})\r\n")
LONGEST_LINE = 80


@dataclass(frozen=True)
class Message:
    boot: int
    seq: int
    kind: str
    fields: list[str]


def parse(line: str) -> Message:
    match = LINE.fullmatch(line)
    if not match or len(line) > LONGEST_LINE:
        raise Failure(f"malformed serial line {line!r}")
    body, boot, seq, kind, fields, checksum = match.groups()
    expect(reduce(xor, body.encode()) == int(checksum, 16), f"wrong checksum in {line!r}")
    return Message(int(boot), int(seq), kind, fields.split(","))
