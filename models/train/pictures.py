"""Training pictures with their tables and people, and the changes of appearance made to them."""

import json
from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from footage import WORK

SURE = 0.85  # Teacher score from which a box is a person; below it the box is neither right nor wrong.


@dataclass
class Picture:
    pixels: np.ndarray  # BGR
    tables: list[np.ndarray] | None  # corners in pixels; None where nobody labelled them
    ends_known: bool  # whether corners 0-1 and 2-3 are the end lines
    people: np.ndarray  # left, top, right, bottom in pixels, then the teacher's score
    camera: str | None = None
    clip: str | None = None
    fold: int = 0
    people_known: bool = True


def load(index: Path, left_out: Container[int | None] = ()) -> list[Picture]:
    found = []
    for entry in map(json.loads, index.read_text().splitlines()):
        if entry["fold"] in left_out:
            continue
        pixels = np.asarray(cv2.imread(str(WORK / entry["file"])))
        height, width = pixels.shape[:2]
        tables = entry["tables"] and [np.array(quad) * (width, height) for quad in entry["tables"]]
        people = np.array(entry["people"]).reshape(-1, 5) * (width, height, width, height, 1)
        ends_known = entry["camera"] is not None or entry["fold"] > 0
        found.append(Picture(pixels, tables, ends_known, people, entry["camera"], entry["clip"], entry["fold"]))
    return found


def without_tables(folder: Path) -> list[Picture]:
    """Photographs of anything but table tennis, as things that must not be taken for a table."""
    photos = (cv2.resize(np.asarray(cv2.imread(str(path))), (640, 400)) for path in sorted(folder.iterdir()))
    return [Picture(pixels, [], False, np.zeros((0, 5)), people_known=False) for pixels in photos]


def random_colour_matrix(rng: np.random.Generator) -> np.ndarray:
    """A turn of hue, a change of saturation and a gain, as a matrix on BGR."""
    angle = rng.uniform(-np.pi, np.pi) if rng.random() < 0.6 else rng.normal(0, 0.15)
    grey = np.full((3, 3), 1 / 3)
    cross = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]]) / np.sqrt(3)
    turned = np.cos(angle) * (np.eye(3) - grey) + np.sin(angle) * cross
    return np.asarray(
        (grey + rng.uniform(0.3, 1.3) * turned) * rng.uniform(0.65, 1.3) * rng.uniform(0.92, 1.08, (3, 1))
    )


def degrade(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """What cheap cameras and dim or bright halls do."""
    curve = (np.arange(256) / 255) ** np.exp(rng.normal(-0.1, 0.3)) * (255 if rng.random() < 0.85 else 130)
    pixels = cv2.LUT(pixels, curve.astype(np.uint8))
    if rng.random() < 0.25:
        pixels = cv2.GaussianBlur(pixels, (3, 3), rng.uniform(0.4, 1.0))
    if rng.random() < 0.2:
        pixels = cv2.add(pixels, rng.integers(0, 14, pixels.shape, np.uint8))
    return pixels


def to_yuv(pixels: np.ndarray) -> np.ndarray:
    """BGR to limited-range BT.601, as frames reach the models."""
    matrix = np.array([[0.098, 0.504, 0.257, 16], [0.439, -0.291, -0.148, 128], [-0.071, -0.368, 0.439, 128]])
    return cv2.transform(pixels, matrix)
