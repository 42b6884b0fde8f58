"""Train the ball classifier. Nobody marked a ball: long, smooth flights in labelled rallies are taken as balls."""

from pathlib import Path

import numpy as np
import torch
from ball_net import FACTS, PATCH_VALUES, SIDE, BallNet
from bootstrap import export_ball
from export_clips import VARIANTS
from footage import camera_of, labels
from rally_labels import Rally, rallies_of
from torch import Tensor
from torch.nn import functional
from training import optimise, options, run_folder

TIME, FLIGHT, PIXEL, PLACE, PX_PER_M, HEADER = 0, 1, slice(2, 4), slice(4, 7), 7, 8
ISOLATION = -2
BATCH = 256
ORANGE = (-0.7, 0.5)  # U and V


def is_ball(flight: np.ndarray, rallies: list[Rally]) -> bool:
    if len(flight) < 4 or len(np.unique(flight[:, TIME])) < len(flight):
        return False
    times, path, place = flight[:, TIME], flight[:, PIXEL] / flight[:, PX_PER_M, None], flight[:, PLACE]
    chord = path[-1] - path[0]
    length = float(np.linalg.norm(chord))
    # Against distance, not time, since timestamps are uneven where frames repeat.
    along, across = (
        (path - path[0]) @ chord / max(length, 1e-6),
        (path - path[0]) @ (chord[1], -chord[0]) / max(length, 1e-6),
    )
    if length < 0.2 or np.abs(np.polyval(np.polyfit(along, across, 2), along) - across).max() > 0.04:
        return False
    alone = np.median(flight[:, ISOLATION])
    over_table = (np.abs(place[:, 0]).min() < 1.2) and np.abs(place[:, 1]).min() < 0.5 and place[:, 2].min() > -0.15
    struck = over_table and length > 0.45 and length / (times[-1] - times[0]) > 1.6 and alone > 0.6
    tossed = abs(chord[1]) > 2.5 * abs(chord[0]) and alone > 0.85 and place[:, 2].min() > 0.1
    return any(
        (struck and rally.start_s < times.mean() < rally.end_s) or (tossed and -0.9 < times.mean() - rally.start_s < 0)
        for rally in rallies
    )


def labelled(path: Path, rallies: list[Rally], stretch: float) -> tuple[np.ndarray, np.ndarray]:
    """Patches of balls and of other things."""
    rows = np.fromfile(path, np.float32).reshape(-1, HEADER + PATCH_VALUES)
    rows[:, TIME] /= stretch
    ball = np.zeros(len(rows), bool)
    for number in np.unique(rows[rows[:, FLIGHT] >= 0, FLIGHT]):
        members = rows[:, FLIGHT] == number
        ball[members] = is_ball(rows[members], rallies)
    # There is one ball. Beside a sure one all else is something else, unless it is a piece of the same streak.
    other = np.zeros(len(rows), bool)
    for row in rows[ball]:
        other |= (rows[:, TIME] == row[TIME]) & (
            np.linalg.norm(rows[:, PIXEL] - row[PIXEL], axis=1) > 0.25 * row[PX_PER_M]
        )
    in_play = np.zeros(len(rows), bool)
    for rally in rallies:
        in_play |= (rally.start_s - 1 < rows[:, TIME]) & (rows[:, TIME] < rally.end_s + 1.5)
    other |= ~in_play & (rows[:, ISOLATION] < 0.8) & (np.arange(len(rows)) % 3 == 0)
    return rows[ball, HEADER:].astype(np.float16), rows[other & ~ball, HEADER:].astype(np.float16)


def by_camera(source: Path, folds: set[int]) -> list[tuple[np.ndarray, np.ndarray]]:
    cameras: dict[str, list[tuple[np.ndarray, np.ndarray]]] = {}
    for name, label in labels().items():
        if label["fold"] in folds and (rallies := rallies_of(name, label)):
            for variant, how in VARIANTS.items():
                cameras.setdefault(camera_of(name), []).append(
                    labelled(source / "clips" / f"{name}.{variant}.patches", rallies, how.stretch)
                )
    joined = [
        (np.concatenate([balls for balls, _ in parts]), np.concatenate([others for _, others in parts]))
        for parts in cameras.values()
    ]
    return [(balls, others) for balls, others in joined if len(balls) and len(others)]


def augment(patches: Tensor, ball: Tensor) -> Tensor:
    count = len(patches)
    planes, facts = patches[:, :-FACTS].reshape(count, 3, SIDE, SIDE), patches[:, -FACTS:].clone()
    for axis in (1, 2, 3):
        planes = torch.where(torch.rand(count, 1, 1, 1) < 0.5, planes.flip(axis), planes)
    planes = torch.where(torch.rand(count, 1, 1, 1) < 0.5, planes.transpose(2, 3), planes)
    planes = planes * (torch.randn(count, 1, 1, 1) * 0.25).exp() + torch.randn(count, 1, 1, 1) * 0.25
    turn = torch.polar(torch.rand(count) + 0.3, torch.rand(count) * 2 * torch.pi)
    facts[:, :2] = torch.view_as_real(torch.complex(facts[:, 0], facts[:, 1]) * turn)
    orange = torch.rand(count) < torch.where(ball, 0.15, 0.05)
    facts[orange, :2] = torch.tensor(ORANGE) * (torch.rand(int(orange.sum()), 2) * 0.8 + 0.4)
    # Isolation chose the labels, so leaning on it would only repeat that rule.
    facts[:, ISOLATION] = torch.where(torch.rand(count) < 0.3, torch.rand(count), facts[:, ISOLATION])
    return torch.cat([planes.flatten(1), facts], 1)


def main() -> None:
    parser = options(__doc__, steps=5000)
    parser.add_argument("source", type=Path, help="a folder that export_clips.py --patches has filled")
    chosen = parser.parse_args()
    torch.manual_seed(0)
    rng, net = np.random.default_rng(0), BallNet()
    cameras = by_camera(chosen.source, {1, 2, 3} - {chosen.leave_out})
    print(
        sum(len(balls) for balls, _ in cameras),
        "balls and",
        sum(len(others) for _, others in cameras),
        "others from",
        len(cameras),
        "cameras",
    )
    share = np.sqrt([len(balls) for balls, _ in cameras])
    ball = (torch.arange(BATCH) % 32) < 10

    def losses() -> dict[str, Tensor]:
        picked = [cameras[index] for index in rng.choice(len(cameras), BATCH // 32, p=share / share.sum())]
        patches = np.concatenate(
            [
                kind[rng.integers(len(kind), size=count)]
                for camera in picked
                for kind, count in zip(camera, (10, 22), strict=True)
            ]
        )
        return {
            "ball": functional.binary_cross_entropy_with_logits(
                net(augment(torch.from_numpy(patches).float(), ball))[:, 0], ball.float()
            )
        }

    folder = run_folder(chosen.leave_out)
    optimise(net, losses, chosen.steps, 4e-3, folder / "ball.pt")
    export_ball(net, folder)
    if chosen.leave_out:
        with torch.no_grad():
            kinds = zip(*by_camera(chosen.source, {chosen.leave_out}), strict=True)
            balls, others = (net(torch.from_numpy(np.concatenate(kind)).float()) > 0 for kind in kinds)
        print(
            f"left out: passes {int(balls.sum())} of {len(balls)} balls and {int(others.sum())} of {len(others)} others"
        )


if __name__ == "__main__":
    main()
