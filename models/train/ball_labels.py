"""Which blobs are balls. Nobody marked one: long, smooth flights in labelled rallies are taken as balls."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from ball_net import ISOLATION, PATCH_VALUES
from rally_labels import Rally

TIME, PIXEL, PLACE, PX_PER_M, HEADER = 0, slice(1, 3), slice(3, 6), 6, 7


def chains(frames: list[np.ndarray], metres: np.ndarray) -> Iterator[list[int]]:
    """Runs of four or more blobs, one a frame, nearly in a line. Stricter than the live linking."""
    for first in range(len(frames) - 3):
        chain = np.stack(np.meshgrid(frames[first], frames[first + 1])).reshape(2, -1).T
        step = np.linalg.norm(metres[chain[:, 1]] - metres[chain[:, 0]], axis=1)
        chain = chain[(step > 0.035) & (step < 0.7)]
        for following in frames[first + 2 : first + 6]:
            if not len(chain):
                break
            last = metres[chain[:, -1]] - metres[chain[:, -2]]
            length = np.linalg.norm(last, axis=1, keepdims=True)
            step = metres[following] - metres[chain[:, -1], None]
            # Frames thinned from 50 a second give steps of half and of double the length.
            ahead = np.einsum("cfx,cx->cf", step, last / length)
            aside = np.sqrt(np.maximum((step**2).sum(2) - ahead**2, 0))
            miss = np.where((ahead > 0.4 * length) & (ahead < 2.3 * length), aside / (0.014 + 0.12 * np.abs(ahead)), 9)
            goes_on = miss.min(1) < 1
            chain = np.column_stack([chain, following[miss.argmin(1)]])[goes_on]
            if chain.shape[1] >= 4:
                yield from chain.tolist()


def is_ball(flight: np.ndarray, rallies: list[Rally]) -> bool:
    times, place = flight[:, TIME], flight[:, PLACE]
    chord = (flight[-1, PIXEL] - flight[0, PIXEL]) / flight[0, PX_PER_M]
    alone, length = np.median(flight[:, ISOLATION]), np.linalg.norm(chord)
    over_table = np.abs(place[:, 0]).min() < 1.0 and np.abs(place[:, 1]).min() < 0.5 and place[:, 2].min() > -0.1
    struck = over_table and length / (times[-1] - times[0]) > 1.5 and length > 0.28 and alone > 0.93
    tossed = len(flight) > 4 and abs(chord[1]) > 2.5 * abs(chord[0]) and alone > 0.97 and place[:, 2].min() > 0.3
    middle = times.mean()
    return any(
        (struck and rally.start_s < middle < rally.end_s) or (tossed and -0.8 < middle - rally.start_s < -0.1)
        for rally in rallies
    )


def strolls(flight: np.ndarray) -> bool:
    """Slow and level, as a collar or a shoe moves and a ball in the air cannot."""
    across, upward = np.ptp(flight[:, PIXEL], axis=0) / flight[0, PX_PER_M]
    duration = flight[-1, TIME] - flight[0, TIME]
    return bool(across / duration < 1.8 and upward / duration < 0.35)


def labelled(path: Path, rallies: list[Rally], stretch: float) -> tuple[np.ndarray, np.ndarray]:
    """Patches of balls and of other things."""
    rows = np.fromfile(path, np.float32).reshape(-1, HEADER + PATCH_VALUES)
    time = rows[:, TIME] = rows[:, TIME] / stretch
    metres, isolation = rows[:, PIXEL] / rows[:, PX_PER_M, None], rows[:, ISOLATION]
    in_play = np.zeros(len(rows), bool)
    for rally in rallies:
        in_play |= (rally.start_s - 1 < time) & (time < rally.end_s + 1)
    frames = np.split(np.arange(len(rows)), np.flatnonzero(np.diff(time)) + 1)
    ball, maybe_ball = np.zeros(len(rows), bool), np.zeros(len(rows), bool)
    for chain in chains(frames, metres):
        maybe_ball[chain] |= isolation[chain].mean() > 0.9 and not strolls(rows[chain])
        if in_play[chain[0]] and not ball[chain].all() and is_ball(rows[chain], rallies):
            ball[chain] = True
    # There is one ball. Beside a sure one all else is something else, unless it is a piece of the same streak.
    other = ~in_play & ~maybe_ball & (np.arange(len(rows)) % 2 == 0)
    for frame in frames:
        found = frame[ball[frame]]
        if len(found) == 1:
            other[frame] = np.linalg.norm(metres[frame] - metres[found], axis=1) > 0.25
        else:
            ball[found] = False
    return rows[ball, HEADER:].astype(np.float16), rows[other, HEADER:].astype(np.float16)
