"""Where the labelled footage and the working files are."""

import functools
import json
import os
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
FOOTAGE = Path(os.environ.get("FOOTAGE", ROOT.parent / "shared" / "footage"))
WORK = Path(os.environ.get("WORK", ROOT / "target" / "train"))

FOLDS = (1, 2, 3)

Label = dict[str, Any]


@functools.cache
def labels() -> dict[str, Label]:
    found: dict[str, Label] = json.loads((FOOTAGE / "labels.json").read_text())
    return found


def clip_path(name: str) -> Path:
    return FOOTAGE / "clips" / f"{name}.mp4"


def camera_of(name: str) -> str:
    """Clips with the same answer were filmed from one fixed camera."""
    return name.rsplit("-", 1)[0] if name.startswith("lyon") else name


def run_name(left_out: int | None) -> str:
    return "all" if left_out is None else f"fold{left_out}"
