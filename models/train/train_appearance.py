"""Train the appearance embedding: two pictures of one track are one person, and any others are not."""

from pathlib import Path

import numpy as np
import torch
from appearance_net import AppearanceNet
from crops import CROP_HEIGHT, CROP_WIDTH, Track, by_clip
from export import export
from footage import run_name
from restyling import SHIPPED, Augmentation, Restyler
from torch import Tensor
from torch.nn import functional
from training import optimise, options, run_folder

STEPS = 2000
CLIPS_IN_BATCH = 16
TEMPERATURE = 0.15


def together(tracks: list[Track], rng: np.random.Generator) -> list[Track]:
    """The tallest people of one picture."""
    anchor = tracks[rng.integers(len(tracks))]
    moment = anchor[rng.integers(len(anchor))][0]
    present = [track for track in tracks if any(picture is moment for picture, _ in track)]
    return sorted(present, key=lambda track: track[0][1][1] - track[0][1][3])[:5]


def embedded_pairs(net: AppearanceNet, restyler: Restyler, clips: list[list[Track]]) -> tuple[Tensor, Tensor]:
    crops = restyler.crops([together(tracks, restyler.rng) for tracks in clips], 2)
    embedded: Tensor = net(crops.flatten(0, 1))
    return embedded[0::2], embedded[1::2]


def train(left_out: int | None, augmentation: Augmentation, steps: int, checkpoint: Path) -> AppearanceNet:
    torch.manual_seed(0)
    rng, net, clips = np.random.default_rng(0), AppearanceNet(), by_clip([left_out])
    restyler = Restyler(augmentation, checkpoint.parent, rng)

    def losses() -> dict[str, Tensor]:
        first, second = embedded_pairs(net, restyler, [clips[pick] for pick in rng.choice(len(clips), CLIPS_IN_BATCH)])
        likeness, same = first @ second.T / TEMPERATURE, torch.arange(len(first))
        return {"contrast": functional.cross_entropy(likeness, same) + functional.cross_entropy(likeness.T, same)}

    optimise(net, losses, steps, 4e-3, checkpoint)
    return net


def main() -> None:
    chosen = options(__doc__, STEPS).parse_args()
    folder = run_folder(run_name(chosen.leave_out))
    net = train(chosen.leave_out, SHIPPED, chosen.steps, folder / "appearance.pt")
    export(net, {"crop": torch.zeros(1, 3, CROP_HEIGHT, CROP_WIDTH)}, ["appearance"], folder / "appearance.onnx")


if __name__ == "__main__":
    main()
