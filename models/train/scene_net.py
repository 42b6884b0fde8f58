"""The scene network: table maps at stride 4 and person boxes at stride 8."""

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

BACKBONE = "mobilenetv3_small_100.lamb_in1k"
WIDTH, HEIGHT = 384, 224
TABLE_STRIDE, PEOPLE_STRIDE = 4, 8
PIXEL_SCALE = 64.0
# Limited-range BT.601, each channel less 128, to R, G, B.
YUV_TO_RGB = torch.tensor([[1.164, 0.0, 1.596], [1.164, -0.392, -0.813], [1.164, 2.017, 0.0]])
IMAGENET_STD = 0.226 * 255


def conv(inputs: int, outputs: int, kernel: int = 1, groups: int = 1) -> nn.Sequential:
    layer = nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, groups=groups, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def separable(inputs: int, outputs: int, kernel: int) -> nn.Sequential:
    return nn.Sequential(conv(inputs, inputs, kernel, groups=inputs), conv(inputs, outputs))


def doubled(maps: Tensor) -> Tensor:
    return functional.interpolate(maps, scale_factor=2.0, mode="nearest")


class SceneNet(nn.Module):
    """Takes Y, U and V planes as (value - 128) / PIXEL_SCALE."""

    def __init__(self, pretrained: bool) -> None:
        super().__init__()
        backbone = timm.create_model(BACKBONE, pretrained=pretrained)
        stem = backbone.get_submodule("conv_stem")
        assert isinstance(stem, nn.Conv2d)
        # The colour conversion is folded into the first layer, so frames need none.
        stem.weight.data = torch.einsum("orhw,ry->oyhw", stem.weight.data, YUV_TO_RGB * PIXEL_SCALE / IMAGENET_STD)
        blocks = list(backbone.get_submodule("blocks").children())
        self.to4 = nn.Sequential(stem, backbone.get_submodule("bn1"), blocks[0])
        self.to8 = blocks[1]
        self.to16 = nn.Sequential(blocks[2], blocks[3])
        self.to32 = blocks[4]
        self.side32, self.side16, self.side8, self.side4 = conv(96, 64), conv(48, 64), conv(24, 40), conv(16, 16)
        self.mix16 = nn.Sequential(separable(64, 64, 5), conv(64, 40))
        self.mix8 = conv(40, 40, 3)
        self.narrow = conv(40, 16)
        self.table = nn.Sequential(conv(16, 16, 3), nn.Conv2d(16, 3, 1))
        boxes = nn.Conv2d(40, 5, 1)
        self.people = nn.Sequential(separable(40, 40, 3), boxes)
        boxes.bias = nn.Parameter(torch.tensor([-4.0, 0.7, 1.5, 0.7, 1.5]))

    def forward(self, picture: Tensor) -> tuple[Tensor, Tensor]:
        """Table logits (surface, corner, distance from the net); person logit and log distances to four box sides."""
        at4 = self.to4(picture)
        at8 = self.to8(at4)
        at16 = self.to16(at8)
        up16 = self.mix16(self.side16(at16) + doubled(self.side32(self.to32(at16))))
        up8 = self.mix8(self.side8(at8) + doubled(up16))
        return self.table(self.side4(at4) + doubled(self.narrow(up8))), self.people(up8)
