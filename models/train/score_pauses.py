"""False rallies in the real clips' pauses, cut out and looped, each with the models that left its clip out."""

import json
import subprocess
from pathlib import Path

from footage import WORK, clip_path, labels
from scoring import counts, print_head, print_row

ROUNDS = 3
SHORTEST_S, BEFORE_TOSS_S = 3.0, 0.5


def as_footage() -> Path:
    """Each clip up to its first toss, passes included. What follows a rally is a second or two of its dead ball."""
    folder, pauses = WORK / "pauses", {}
    (folder / "clips").mkdir(parents=True, exist_ok=True)
    for name, label in labels().items():
        toss_s = label["rallies"][0].get("toss_s") if label.get("rallies") else None
        if toss_s is None or (length_s := toss_s - BEFORE_TOSS_S) < SHORTEST_S or label.get("ignore_s"):
            continue
        if not (video := folder / "clips" / f"{name}.mp4").exists():
            encoding = ["-t", str(length_s), "-an", "-preset", "ultrafast", "-crf", "14"]
            subprocess.run(["ffmpeg", "-v", "error", "-i", clip_path(name), *encoding, video], check=True)
        pauses[name] = {"fold": label["fold"], "duration_s": length_s, "rallies": []}
    (folder / "labels.json").write_text(json.dumps(pauses))
    return folder


if __name__ == "__main__":
    figures = counts(["--footage", str(as_footage()), "--repeat", str(ROUNDS)])
    print_head("Real pauses")
    for figure in ("false_rallies", "false_starts"):
        numbers = [count for count, _ in figures[figure]]
        print_row(figure, [f"{count:.0f}" for count in [*numbers, sum(numbers)]])
