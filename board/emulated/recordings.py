"""Reads recordings on the host, and tells from the pictures themselves which of the camera's frames they hold."""

import csv
import subprocess
from pathlib import Path

from .failure import expect
from .footage import STAMP_BITS, STAMP_SIDE, frame_count, output_of


def stamps(video: Path) -> list[int]:
    """The place of each frame in the match. The video has to decode without a complaint."""
    strip = f"crop={STAMP_BITS * STAMP_SIDE}:{STAMP_SIDE}:0:0,scale={STAMP_BITS}:1:flags=area,format=gray"
    decode = ["-xerror", "-err_detect", "explode", "-i", str(video), "-vf", strip, "-fps_mode", "passthrough"]
    command = ["ffmpeg", "-v", "error", *decode, "-f", "rawvideo", "-"]
    run = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
    expect(run.returncode == 0 and not run.stderr, f"{video} does not decode: {run.stderr.decode().strip()}")
    expect(bool(run.stdout), f"{video} has no frames")
    strips = (run.stdout[start : start + STAMP_BITS] for start in range(0, len(run.stdout), STAMP_BITS))
    return [sum((level > 128) << bit for bit, level in enumerate(levels)) for levels in strips]


def frames_in(host_binary: Path, store: Path) -> list[int]:
    """The frames that `rallybox cut` gets out of the store, counted on through the repeats of the match."""
    whole = store.with_name("whole.mp4")
    output_of(host_binary, "cut", store, "--whole", "-o", whole)
    period, number, numbers = frame_count(), 0, []
    for stamp in stamps(whole):
        number += (stamp - number) % period
        numbers.append(number)
    return numbers


def expect_videos_to_decode(store: Path) -> None:
    for video in store.rglob("*.mp4"):
        if not video.name.startswith("."):
            stamps(video)


def listed_rallies(session: Path) -> dict[int, Path]:
    """The video that rallies.csv gives for each rally."""
    table = session / "rallies.csv"
    lines = table.read_text("utf-8-sig").splitlines() if table.exists() else []
    return {int(row["rally"]): session / row["file"] for row in csv.DictReader(lines)}
