"""A simulated match as a video, as single frames for the guest's camera, and as the host binary calls it."""

import json
import shutil
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from .failure import expect
from .parts import WORK

FRAMES = WORK / "frames"
VIDEO = WORK / "match.avi"
WIDTH, HEIGHT, FRAMES_PER_S = 640, 360, 30
# The guest's encoder is slow, and rallies are still found at this size.
SMALL_WIDTH, SMALL_HEIGHT = 384, 216
# Each small frame shows its number, as a row of black and white squares at the top left, the lowest bit first.
STAMP_BITS, STAMP_SIDE = 10, 8
# V4L2's names for them, and ffmpeg's.
RAW_FORMATS = {"YUYV": "yuyv422", "NV12": "nv12", "YU12": "yuv420p"}
# Enough to find the table.
RAW_FRAMES = 24


@dataclass(frozen=True)
class Rally:
    number: int
    start_s: float
    end_s: float
    cut: bool
    # Halfway between the announcements of the start and of the end.
    mid_call_s: float


@dataclass(frozen=True)
class Calls:
    first_table: list[list[float]]
    rallies: list[Rally]


def read_calls(json_lines: str) -> Calls:
    events = [json.loads(line) for line in json_lines.splitlines()]
    tables = [event["corners"] for event in events if event["event"] == "table" and event["corners"]]
    expect(bool(tables), "no table was found")
    starts = {event["rally"]: event for event in events if event["event"] == "start"}
    rallies = []
    for end in (event for event in events if event["event"] == "end"):
        start = starts[end["rally"]]
        rallies.append(Rally(end["rally"], start["t_s"], end["t_s"], end["cut"], (start["at_s"] + end["at_s"]) / 2))
    return Calls(tables[0], rallies)


def analyze(*program: str | Path) -> Calls:
    return read_calls(output_of(*program, "analyze", VIDEO, "--json"))


def expect_same_rallies(found: list[Rally], reference: list[Rally], within_s: float) -> None:
    same = len(found) == len(reference) and all(
        abs(ours.start_s - theirs.start_s) <= within_s and abs(ours.end_s - theirs.end_s) <= within_s
        for ours, theirs in zip(found, reference, strict=True)
    )
    expect(same, f"found {found}, but the host binary found {reference}")


def film(host_binary: Path) -> None:
    shutil.rmtree(FRAMES, ignore_errors=True)
    original = WORK / "match.mp4"
    output_of(host_binary, "demo", "--fast", "--points", "1", "--save", original)
    # Motion JPEG, so that the guest's camera and `analyze` are given the very same pictures.
    ffmpeg(original, "-s", f"{WIDTH}x{HEIGHT}", "-c:v", "mjpeg", "-pix_fmt", "yuvj422p", "-q:v", "2", VIDEO)
    split("MJPG", "-c:v", "copy")
    split("small", "-vf", f"scale={SMALL_WIDTH}:{SMALL_HEIGHT},{stamp_filter()}", "-c:v", "mjpeg", "-q:v", "2")
    for fourcc, pixel_format in RAW_FORMATS.items():
        split(fourcc, "-c:v", "rawvideo", "-pix_fmt", pixel_format, "-frames:v", str(RAW_FRAMES))


def stamp_filter() -> str:
    squares = [f"drawbox=0:0:{STAMP_BITS * STAMP_SIDE}:{STAMP_SIDE}:black:fill"]
    for bit in range(STAMP_BITS):
        squares.append(
            f"drawbox={bit * STAMP_SIDE}:0:{STAMP_SIDE}:{STAMP_SIDE}:white:fill:enable='bitand(n,{1 << bit})'"
        )
    return ",".join(squares)


@cache
def frame_count() -> int:
    return len(list((FRAMES / "small").iterdir()))


def split(folder: str, *encoding: str) -> None:
    (FRAMES / folder).mkdir(parents=True)
    ffmpeg(VIDEO, *encoding, "-f", "image2", FRAMES / folder / "%05d")


def ffmpeg(source: Path, *arguments: str | Path) -> None:
    output_of("ffmpeg", "-v", "error", "-y", "-i", source, *arguments)


def output_of(*command: str | Path) -> str:
    run = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    expect(run.returncode == 0, f"{command[0]} exited with {run.returncode}: {run.stderr.strip()}")
    return run.stdout
