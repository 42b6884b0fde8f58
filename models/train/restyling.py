"""The ways to give people another appearance for training. Each takes crops of a person, and treats them alike."""

from pathlib import Path
from typing import Literal, get_args

import numpy as np
import torch
from crops import UNCHANGED, Track, as_input, crop, is_oblique
from munit import STYLE, Munit
from pictures import random_colour_matrix
from torch import Tensor

Augmentation = Literal["none", "jitter", "munit"]
AUGMENTATIONS: tuple[Augmentation, ...] = get_args(Augmentation)
SHIPPED: Augmentation = "jitter"  # what compare.py measures as the best
TRANSLATED_SHARE = 0.5  # the paper adds one translated copy of each sample


class Restyler:
    def __init__(self, augmentation: Augmentation, run: Path, rng: np.random.Generator) -> None:
        self.augmentation, self.rng, self.munit = augmentation, rng, Munit()
        if augmentation == "munit":
            self.munit.load_state_dict(torch.load(run / "munit.pt")["net"])

    def crops(self, samples: list[list[Track]], each: int) -> Tensor:
        """`each` crops of every person, as people by crops by pixels. The people of one sample share one style."""
        crops: list[np.ndarray] = []
        translated, oblique, styles = [], [], []
        for people in samples:
            colours = random_colour_matrix(self.rng) if self.augmentation == "jitter" else UNCHANGED
            crops += [crop(track, colours, self.rng) for track in people for _ in range(each)]
            count = each * len(people)
            translated += [self.augmentation == "munit" and self.rng.random() < TRANSLATED_SHARE] * count
            oblique += [is_oblique(people[0])] * count
            styles += [torch.randn(STYLE)] * count
        pixels, chosen = as_input(crops), torch.tensor(translated)
        pixels[chosen] = self.munit.restyle(pixels[chosen], torch.tensor(oblique)[chosen], torch.stack(styles)[chosen])
        return pixels.unflatten(0, (-1, each))
