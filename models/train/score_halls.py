"""How often the table is found in photographs of halls, each shown to the models that left it out as a still video."""

import json
import subprocess
from pathlib import Path

import cv2
import numpy as np
from footage import WORK
from scoring import cells, counts, print_head, print_row

SHOWN_S = 2.0


def as_footage() -> Path:
    """Those with one table, since of several the box may rightly take another than the first."""
    folder, labels = WORK / "hall_videos", {}
    (folder / "clips").mkdir(parents=True, exist_ok=True)
    for entry in map(json.loads, Path(__file__).with_name("halls.jsonl").read_text().splitlines()):
        if len(entry["tables"]) != 1:
            continue
        photo = WORK / "halls" / entry["file"]
        if not (video := folder / "clips" / f"{photo.stem}.mp4").exists():
            encoding = [
                "-vf",
                f"crop=iw:trunc(ih/2)*2,tpad=stop_mode=clone:stop_duration={SHOWN_S}",
                "-preset",
                "ultrafast",
            ]
            subprocess.run(["ffmpeg", "-v", "error", "-i", photo, *encoding, "-pix_fmt", "yuv420p", video], check=True)
        height, width = np.asarray(cv2.imread(str(photo))).shape[:2]
        labels[photo.stem] = {
            "fold": entry["fold"],
            "table": entry["tables"][0],
            "width": width,
            "height": height,
            "duration_s": SHOWN_S,
            "players": [{"t_s": SHOWN_S, "boxes": []}],
        }
    (folder / "labels.json").write_text(json.dumps(labels))
    return folder


if __name__ == "__main__":
    print_head("Photographs of halls")
    print_row("table_found", cells(counts(["--footage", str(as_footage())])["table_found"]))
