"""Crops of people from the teacher's boxes, linked into tracks."""

import functools
from collections import defaultdict

import cv2
import numpy as np
import torch
from footage import WORK
from pictures import SURE, Picture, load, to_yuv
from scene_net import PIXEL_SCALE
from torch import Tensor

CROP_WIDTH, CROP_HEIGHT = 16, 32
UNCHANGED = np.eye(3)
STRAIGHT_DEGREES = 10  # of the table's long axis in the picture

Track = list[tuple[Picture, np.ndarray]]


def overlaps(box: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    shared = np.maximum(np.minimum(boxes[:, 2:4], box[2:4]) - np.maximum(boxes[:, :2], box[:2]), 0).prod(1)
    return np.asarray(shared / ((boxes[:, 2:4] - boxes[:, :2]).prod(1) + (box[2:4] - box[:2]).prod() - shared))


def tracks_of(pictures: list[Picture]) -> list[Track]:
    """Links the teacher's boxes through one clip, wherever only one link is possible."""
    tracks: list[Track] = []
    for before, picture in zip([None, *pictures], pictures, strict=False):
        people = picture.people[(picture.people[:, 4] > SURE) & (picture.people[:, 3] - picture.people[:, 1] > 45)]
        live = [track for track in tracks if track[-1][0] is before]
        ends = np.array([track[-1][1] for track in live]).reshape(-1, 5)
        for box in people:
            touching = np.flatnonzero(overlaps(box, ends) > 0.15)
            if len(touching) == 1 and (overlaps(ends[touching[0]], people) > 0.15).sum() == 1:
                live[touching[0]].append((picture, box))
            else:
                tracks.append([(picture, box)])
    return [track for track in tracks if len(track) > 1]


def crop(track: Track, colours: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    picture, box = track[rng.integers(len(track))]
    extent = box[2:4] - box[:2]
    low, high = box[:2] + rng.normal(0, 0.06, 2) * extent, box[2:4] + rng.normal(0, 0.06, 2) * extent
    if rng.random() < 0.3:
        high[1] -= extent[1] * rng.uniform(0, 0.5)  # as behind the table
    step = (high - low) / (CROP_WIDTH, CROP_HEIGHT)
    sampling = np.column_stack([np.diag(step), low + step / 2])
    pixels = cv2.warpAffine(
        picture.pixels, sampling, (CROP_WIDTH, CROP_HEIGHT), flags=cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
    )
    return to_yuv(cv2.transform(pixels, colours * rng.uniform(0.85, 1.15)))[:, :: rng.choice([-1, 1])]


@functools.cache
def clip_pictures() -> list[Picture]:
    return [picture for picture in load(WORK / "pictures.jsonl") if picture.clip and picture.tables]


def by_clip(left_out: list[int | None]) -> list[list[Track]]:
    clips = defaultdict(list)
    for picture in clip_pictures():
        if picture.fold not in left_out:
            clips[picture.clip].append(picture)
    # The many short clips of one match would otherwise outweigh every other hall.
    return [tracks for group in clips.values() if (tracks := tracks_of(group)) for _ in range(1 + len(group) // 4)]


def as_input(crops: list[np.ndarray]) -> Tensor:
    return ((torch.from_numpy(np.array(crops)).float() - 128) / PIXEL_SCALE).permute(0, 3, 1, 2)


def is_oblique(track: Track) -> bool:
    """The paper's two domains: a straight view is from the side of the table or from behind its end."""
    table = np.array(track[0][0].tables)[0]
    across, down = np.abs(table[2] + table[3] - table[0] - table[1])
    return bool(STRAIGHT_DEGREES < np.degrees(np.arctan2(down, across)) < 90 - STRAIGHT_DEGREES)
