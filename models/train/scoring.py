"""The footage's own score.py, run on each fold with the models that have not seen it."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from footage import FOLDS, FOOTAGE, ROOT, WORK, clip_path, labels, run_name

BINARY = ROOT / "target" / "release" / "rallybox"


def counts(arguments: list[str]) -> dict[str, list[tuple[float, float]]]:
    """For each figure and fold, its part and its whole; a figure that is no ratio has a whole of 1."""
    found: dict[str, list[tuple[float, float]]] = {}
    for fold in FOLDS:
        command = [sys.executable, str(FOOTAGE / "score.py"), str(BINARY), "--fold", str(fold), *arguments]
        printed = subprocess.check_output(
            command, text=True, env=os.environ | {"RALLYBOX_MODELS": str(WORK / run_name(fold))}
        )
        for name, value, part, whole in re.findall(r"^(\w+) +(\S+)(?:  (\S+) / (\S+))?$", printed, re.MULTILINE):
            found.setdefault(name, []).append((float(part or value), float(whole or 1)))
    return found


def loopable_footage() -> Path:
    """The clips with a table label, encoded anew.

    Most begin with frames that an edit list hides. Looping shows those again, and shifts each round against its labels.
    """
    folder, chosen = WORK / "loopable", {name: label for name, label in labels().items() if "table" in label}
    (folder / "clips").mkdir(parents=True, exist_ok=True)
    for name in chosen:
        if not (path := folder / "clips" / f"{name}.mp4").exists():
            encoding = ["-an", "-c:v", "libx264", "-preset", "ultrafast", "-crf", "14"]
            subprocess.run(["ffmpeg", "-v", "error", "-i", clip_path(name), *encoding, path], check=True)
    (folder / "labels.json").write_text(json.dumps(chosen))
    return folder


def cells(folds: list[tuple[float, float]]) -> list[str]:
    """Each fold's ratio with its counts, and then their sum's."""
    together = sum(part for part, _ in folds), sum(whole for _, whole in folds)
    return [f"{part / whole:.2f} ({part:.0f}/{whole:.0f})" for part, whole in [*folds, together]]


def print_row(title: str, values: list[str]) -> None:
    print("|", " | ".join([title, *values]), "|", flush=True)


def print_head(title: str) -> None:
    print()
    print_row(title, [*(f"Fold {fold}" for fold in FOLDS), "Together"])
    print("|---" * (len(FOLDS) + 2) + "|")
