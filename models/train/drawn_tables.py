"""Tables drawn from any camera pose on real backgrounds, with real players pasted round them."""

from dataclasses import dataclass

import cv2
import numpy as np
from cutouts import paste
from numpy.typing import ArrayLike
from pictures import SURE, Picture

HALF_LENGTH, HALF_WIDTH, FLOOR, NET_HEIGHT, NET_REACH = 1.37, 0.7625, -0.76, 0.1525, 0.915
CORNERS = np.array([[-1, -1, 0], [-1, 1, 0], [1, 1, 0], [1, -1, 0]]) * (HALF_LENGTH, HALF_WIDTH, 1)
SURFACES = np.array([[150, 80, 30], [70, 95, 35], [50, 48, 48], [190, 110, 110], [130, 120, 100], [85, 100, 80]])


@dataclass
class Canvas:
    pixels: np.ndarray
    projection: np.ndarray

    def project(self, points: ArrayLike) -> np.ndarray:
        seen = np.asarray(points) @ self.projection[:, :3].T + self.projection[:, 3]
        return np.asarray(seen[..., :2] / np.maximum(seen[..., 2:], 0.2))

    def polygon(self, points: ArrayLike, colour: np.ndarray, opacity: float = 1.0) -> None:
        layer = self.pixels if opacity == 1 else self.pixels.copy()
        cv2.fillConvexPoly(layer, (self.project(points) * 16).astype(np.int32), colour.tolist(), cv2.LINE_AA, 4)
        if opacity < 1:
            cv2.addWeighted(layer, opacity, self.pixels, 1 - opacity, 0, self.pixels)

    def wall(self, start: np.ndarray, end: np.ndarray, height: float, colour: np.ndarray, opacity: float = 1.0) -> None:
        rise = np.array([0, 0, height])
        self.polygon([start, end, end + rise, start + rise], colour, opacity)

    def line(self, start: ArrayLike, end: ArrayLike, colour: np.ndarray, thickness: int = 1) -> None:
        ends = (self.project(np.array([start, end])) * 16).astype(int).tolist()
        cv2.line(self.pixels, ends[0], ends[1], colour.tolist(), thickness, cv2.LINE_AA, 4)


def random_camera(rng: np.random.Generator, width: int, height: int) -> tuple[np.ndarray, np.ndarray]:
    """A projection matrix and the camera's position."""
    azimuth = rng.uniform(0, 2 * np.pi) if rng.random() < 0.7 else rng.integers(4) * np.pi / 2 + rng.normal(0, 0.08)
    elevation = np.radians(rng.triangular(3, 8, 38) if rng.random() < 0.85 else rng.uniform(32, 89.5))
    distance = rng.uniform(2.8, 10)
    forward = -np.array([np.cos(azimuth) * np.cos(elevation), np.sin(azimuth) * np.cos(elevation), np.sin(elevation)])
    right = np.array([-np.sin(azimuth), np.cos(azimuth), 0])
    rotation = cv2.Rodrigues(rng.normal(0, 0.04, 3))[0] @ np.array([right, np.cross(forward, right), forward])
    focal = width * np.exp(rng.uniform(np.log(0.22), np.log(0.7))) * distance / (2 * HALF_LENGTH)
    lens = np.array([[focal, 0, width * rng.normal(0.5, 0.1)], [0, focal, height * rng.normal(0.53, 0.1)], [0, 0, 1]])
    position = -forward * distance
    return lens @ np.column_stack([rotation, -rotation @ position]), position


def draw_wall(canvas: Canvas, start: np.ndarray, end: np.ndarray, rng: np.random.Generator) -> None:
    """Painted bands, boards, doors and windows."""
    for height in (6, rng.uniform(1, 3), rng.uniform(0, 1)):
        canvas.wall(start, end, height, rng.uniform(70, 220) + rng.normal(0, 22, 3), rng.uniform(0.8, 1))
    joint = rng.uniform(30, 200) * np.ones(3)
    for foot in np.linspace(start, end, rng.choice([0, 0, 12, 60])):
        canvas.line(foot, foot + (0, 0, 3), joint)
    for _ in range(rng.integers(5)):
        left = start + (end - start) * rng.uniform(0.2, 0.8) + (0, 0, rng.uniform(0, 2))
        canvas.wall(left, left + (end - start) * rng.uniform(0.04, 0.15), rng.uniform(0.3, 2), rng.uniform(20, 250, 3))


def draw_hall(canvas: Canvas, camera: np.ndarray, rng: np.random.Generator) -> None:
    """A floor with court lines, and barriers in table colours, which must not be taken for tables."""
    away = -camera * (1, 1, 0) / np.linalg.norm(camera[:2])
    side = np.array([away[1], -away[0], 0])
    back, front = away * rng.uniform(3, 6) + (0, 0, FLOOR), -away * 2 + (0, 0, FLOOR)
    reach = 9 * side
    canvas.polygon(
        [back - reach, back + reach, front + reach, front - reach], rng.uniform(30, 220, 3), rng.uniform(0.7, 1.0)
    )
    if rng.random() < 0.6:
        draw_wall(canvas, back - reach, back + reach + away * rng.normal(0, 3), rng)
    for _ in range(rng.integers(5)):
        canvas.line(back + rng.uniform(-1, 1) * reach, front + rng.uniform(-1, 1) * reach, rng.uniform(0, 255, 3))
    for _ in range(rng.integers(6)):
        start = (back if rng.random() < 0.7 else front) + rng.uniform(-5, 3) * side
        end = start + 2.3 * side + rng.normal(0, 0.7) * away
        canvas.wall(start, end, 0.7, SURFACES[rng.integers(len(SURFACES))] * rng.uniform(0.6, 1.3))
        corner = canvas.project(start + 0.3 * side + (0, 0, 0.2)).astype(int).tolist()
        letters = "".join(map(chr, rng.integers(65, 91, 5)))
        cv2.putText(canvas.pixels, letters, corner, cv2.FONT_HERSHEY_SIMPLEX, rng.uniform(0.5, 1.2), (230, 230, 230), 2)


def draw_table(canvas: Canvas, rng: np.random.Generator) -> None:
    frame = rng.uniform(0, 70) + rng.uniform(0, 30, 3) if rng.random() < 0.7 else rng.uniform(0, 230, 3)
    feet = CORNERS * (rng.uniform(0.6, 0.9), rng.uniform(0.7, 0.9), 1) + (0, 0, FLOOR)
    canvas.polygon(CORNERS + (0, 0, FLOOR), np.zeros(3), rng.uniform(0, 0.5))
    boxed_in, apron, leg = rng.random() < 0.25, rng.uniform(0.02, 0.12), int(rng.integers(2, 7))
    for index in range(4):
        if boxed_in:
            canvas.wall(feet[index - 1], feet[index], -FLOOR, frame * rng.uniform(0.7, 1.1))
        for foot in (feet[index], feet[index] * (0.25, 1, 1)):
            canvas.line(foot, foot * (1, 1, 0), frame, leg)
        canvas.line(feet[index - 1] * (1, 1, 0.7), feet[index] * (1, 1, 0.7), frame, leg // 2)
    for index in range(4):
        canvas.wall(CORNERS[index - 1], CORNERS[index], -apron, frame)
    surface = SURFACES[rng.integers(len(SURFACES))] * rng.uniform(0.6, 1.4) + rng.normal(0, 10, 3)
    canvas.polygon(CORNERS, surface)
    for _ in range(rng.integers(3)):
        glare = CORNERS * rng.uniform(0.2, 1, (4, 3))
        canvas.polygon(glare, np.full(3, 255), rng.uniform(0, 0.15))
    paint = surface + (255 - surface) * rng.uniform(0.05, 1)
    thickness = int(rng.integers(1, 3))
    for index in range(4):
        canvas.line(CORNERS[index - 1], CORNERS[index], paint, thickness)
    canvas.line((-HALF_LENGTH, 0, 0), (HALF_LENGTH, 0, 0), surface + (paint - surface) * rng.uniform(0, 0.7))
    posts = np.array([[0, -NET_REACH, 0], [0, NET_REACH, 0]])
    canvas.wall(posts[0], posts[1], NET_HEIGHT, rng.uniform(0, 70, 3), rng.uniform(0.2, 0.8))
    canvas.line(posts[0] + (0, 0, NET_HEIGHT), posts[1] + (0, 0, NET_HEIGHT), paint, thickness)
    for post in posts:
        canvas.line(post - (0, 0, 0.05), post + (0, 0, NET_HEIGHT), frame, 2)


def drawn_scene(background: Picture, cutouts: list[np.ndarray], rng: np.random.Generator) -> Picture:
    height, width = background.pixels.shape[:2]
    projection, camera = random_camera(rng, width, height)
    canvas = Canvas(background.pixels.copy(), projection)
    doubted = background.people * (1, 1, 1, 1, SURE / 2)
    picture = Picture(canvas.pixels, [canvas.project(CORNERS)], True, doubted, people_known=background.people_known)
    if rng.random() < 0.8:
        draw_hall(canvas, camera, rng)
    ends = [-1, 1, -1, 1][: rng.choice([0, 2, 2, 4])]
    spots = [np.array([end * rng.uniform(1.6, 2.8), rng.normal(0, 0.7), FLOOR]) for end in ends]
    behind = [spot for spot in spots if spot[:2] @ camera[:2] < 0]
    in_front = [spot for spot in spots if spot[:2] @ camera[:2] >= 0]

    def stand(spot: np.ndarray) -> None:
        feet, head = canvas.project([spot, spot + (0, 0, rng.uniform(1.3, 1.8))])
        if 20 < feet[1] - head[1] < 1.5 * height:
            paste(picture, cutouts[rng.integers(len(cutouts))], feet, feet[1] - head[1], rng)

    for spot in behind:
        stand(spot)
    if rng.random() < 0.12:
        picture.tables = []
    else:
        draw_table(canvas, rng)
    for spot in in_front:
        stand(spot)
    return picture
