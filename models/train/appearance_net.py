"""The appearance embedding."""

import torch
from crops import CROP_HEIGHT, CROP_WIDTH
from scene_net import conv
from torch import Tensor, nn

VALUES = 16


class AppearanceNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.patches = nn.Sequential(nn.Conv2d(3, 32, 4, 2, 1, bias=False), nn.BatchNorm2d(32), nn.ReLU(), conv(32, 32))
        self.attention = nn.Conv2d(32, 3, 1)
        self.place = nn.Parameter(torch.zeros(3, CROP_HEIGHT * CROP_WIDTH // 4))
        self.embed = nn.Sequential(nn.Linear(3 * 32, 64), nn.ReLU(), nn.Linear(64, VALUES))

    def forward(self, crop: Tensor) -> Tensor:
        """Pools colours under three learned masks, which find the clothes whatever the pose."""
        patches = self.patches(crop)
        masks = (self.attention(patches).flatten(2) + self.place * 10).softmax(2)
        embedded: Tensor = self.embed((masks @ patches.flatten(2).transpose(1, 2)).flatten(1))
        return embedded / (embedded * embedded).sum(1, keepdim=True).add(1e-9).sqrt()
