"""MUNIT at the size of a player's crop: a content code for the pose, and a style code for the looks.

Crops are YUV, scaled as the appearance model takes them.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

STYLE, WIDTH, BLOCKS = 8, 32, 2


def halving(inputs: int, outputs: int) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, 4, 2, 1)


def normalised(maps: Tensor) -> Tensor:
    """Takes away each channel's mean and spread, which is where the style is."""
    return functional.group_norm(maps, maps.shape[1])


class Domain(nn.Module):
    """One domain's two encoders and its decoder."""

    def __init__(self) -> None:
        super().__init__()
        self.contents = nn.ModuleList([halving(3, WIDTH // 2), halving(WIDTH // 2, WIDTH)])
        self.style = nn.Sequential(
            halving(3, WIDTH // 2),
            nn.ReLU(),
            halving(WIDTH // 2, WIDTH),
            nn.ReLU(),
            nn.AdaptiveAvgPool2d(1),
            nn.Flatten(),
            nn.Linear(WIDTH, STYLE),
        )
        self.adaptation = nn.Sequential(nn.Linear(STYLE, 64), nn.ReLU(), nn.Linear(64, 2 * BLOCKS * WIDTH))
        self.blocks = nn.ModuleList(nn.Conv2d(WIDTH, WIDTH, 3, padding=1) for _ in range(BLOCKS))
        self.paint = nn.Sequential(
            nn.Conv2d(WIDTH, 4 * 12, 3, padding=1),
            nn.PixelShuffle(2),
            nn.ReLU(),
            nn.Conv2d(12, 4 * 3, 3, padding=1),
            nn.PixelShuffle(2),
        )

    def content(self, crops: Tensor) -> Tensor:
        return normalised(self.contents[1](normalised(self.contents[0](crops)).relu()))

    def decode(self, content: Tensor, style: Tensor) -> Tensor:
        adaptation = self.adaptation(style).reshape(-1, BLOCKS, 2, WIDTH, 1, 1)
        for index, block in enumerate(self.blocks):
            scale, shift = adaptation[:, index].unbind(1)
            content = content + (normalised(block(content)) * (1 + scale) + shift).relu()
        painted: Tensor = self.paint(content)
        return painted


class Munit(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.straight, self.oblique = Domain(), Domain()

    def domains(self) -> tuple[Domain, Domain]:
        return self.straight, self.oblique

    @torch.no_grad()
    def restyle(self, crops: Tensor, oblique: Tensor, styles: Tensor) -> Tensor:
        """Each crop as it would look in the other domain, in its given style."""
        restyled = torch.empty_like(crops)
        for chosen, source, target in [(~oblique, self.straight, self.oblique), (oblique, self.oblique, self.straight)]:
            if chosen.any():
                restyled[chosen] = target.decode(source.content(crops[chosen]), styles[chosen])
        return restyled


def critic() -> nn.Module:
    return nn.Sequential(
        halving(3, WIDTH // 2), nn.LeakyReLU(0.2), halving(WIDTH // 2, WIDTH), nn.LeakyReLU(0.2), halving(WIDTH, 1)
    )
