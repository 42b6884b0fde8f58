"""Real players, cut from fixed cameras' pictures by background subtraction, to paste elsewhere."""

from collections import defaultdict

import cv2
import numpy as np
from pictures import SURE, Picture, random_colour_matrix

CHANGED = 22  # grey levels from the background


def cut_players(pictures: list[Picture]) -> list[np.ndarray]:
    """BGRA pictures of people who stand clear of everyone else."""
    by_camera = defaultdict(list)
    for picture in pictures:
        if picture.camera and picture.tables:
            by_camera[picture.camera].append(picture)
    found = []
    for group in by_camera.values():
        background = np.median([picture.pixels for picture in group[:: 1 + len(group) // 15]], axis=0).astype(np.uint8)
        for picture in group:
            changed = (cv2.absdiff(picture.pixels, background).max(2) > CHANGED).astype(np.uint8)
            closed = cv2.morphologyEx(changed, cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
            for box in picture.people[picture.people[:, 4] > SURE]:
                left, top, right, bottom = np.maximum(box[:4], 0).astype(int)
                if (
                    bottom - top > max(60, 0.9 * (right - left))
                    and (alpha := silhouette(closed[top:bottom, left:right])) is not None
                ):
                    found.append(np.dstack([picture.pixels[top:bottom, left:right], alpha]))
    return found


def silhouette(changed: np.ndarray) -> np.ndarray | None:
    outlines = cv2.findContours(changed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    if not outlines:
        return None
    outline = max(outlines, key=cv2.contourArea)
    _, _, width, height = cv2.boundingRect(outline)
    fills_box = width > 0.85 * changed.shape[1] and height > 0.9 * changed.shape[0]
    if not fills_box or not 0.25 < cv2.contourArea(outline) / changed.size < 0.62:
        return None
    return cv2.fillPoly(np.zeros_like(changed), [outline], (255,))


def paste(picture: Picture, cutout: np.ndarray, feet: np.ndarray, height: float, rng: np.random.Generator) -> None:
    width = height * cutout.shape[1] / cutout.shape[0] * rng.uniform(0.85, 1.15)
    size = (max(2, round(width)), max(2, round(height)))
    left, top = round(feet[0] - size[0] / 2), round(feet[1] - size[1])
    rows, columns = picture.pixels.shape[:2]
    x0, y0, x1, y1 = max(left, 0), max(top, 0), min(left + size[0], columns), min(top + size[1], rows)
    if x1 - x0 < 0.5 * size[0] or y1 - y0 < 0.4 * size[1]:
        return
    sprite = cv2.resize(cutout, size, interpolation=cv2.INTER_LINEAR)[:, :: rng.choice([-1, 1])]
    sprite = sprite[y0 - top : y1 - top, x0 - left : x1 - left]
    colours = cv2.transform(np.ascontiguousarray(sprite[..., :3]), random_colour_matrix(rng))
    alpha = sprite[..., 3].astype(np.float32) / 255
    picture.pixels[y0:y1, x0:x1] = cv2.blendLinear(colours, picture.pixels[y0:y1, x0:x1], alpha, 1 - alpha)
    doubt_covered(picture, np.array([x0, y0, x1, y1]))
    picture.people = np.vstack([picture.people, [x0, y0, x1, y1, 1]])


def doubt_covered(picture: Picture, cover: np.ndarray) -> None:
    """People who are now mostly behind `cover` may be found or not."""
    boxes = picture.people
    shared = np.maximum(np.minimum(boxes[:, 2:4], cover[2:]) - np.maximum(boxes[:, :2], cover[:2]), 0).prod(1)
    boxes[shared > 0.7 * (boxes[:, 2:4] - boxes[:, :2]).prod(1), 4] = SURE / 2
