"""Train the scene network: the table from labels and drawings, the people from the teacher."""

from pathlib import Path

import numpy as np
import torch
from export import export
from footage import run_name
from scene_data import SceneSamples
from scene_net import HEIGHT, PIXEL_SCALE, WIDTH, SceneNet
from torch import Tensor
from torch.nn import functional
from training import optimise, options, run_folder

BATCH = 12


def focal(logits: Tensor, target: Tensor, weight: Tensor) -> Tensor:
    """Cross-entropy to a soft target, which counts a cell by how wrong it is."""
    each = functional.binary_cross_entropy_with_logits(logits, target, reduction="none")
    return (each * (logits.sigmoid() - target) ** 2 * weight).sum() / ((target * weight).sum() + 1)


def table_losses(found: Tensor, maps: Tensor) -> dict[str, Tensor]:
    surface, corner, from_net, surface_weight, corner_weight, net_weight = maps.unbind(1)
    chance = found[:, 0].sigmoid()
    dice = 1 - (2 * (chance * surface).sum((1, 2)) + 20) / ((chance + surface).sum((1, 2)) + 20)
    return {
        "surface": 6 * functional.binary_cross_entropy_with_logits(found[:, 0], surface, surface_weight),
        "dice": (dice * surface_weight[:, 0, 0]).mean(),
        "corner": 2 * focal(found[:, 1], corner, corner_weight),
        "net": 1.5 * ((found[:, 2].sigmoid() - from_net).abs() * net_weight).sum() / (net_weight.sum() + 1),
    }


def people_losses(found: Tensor, maps: Tensor) -> dict[str, Tensor]:
    sides, truth, weight = found[:, 1:].clamp(max=5).exp(), maps[:, 1:5], maps[:, 5]

    def area(distances: Tensor) -> Tensor:
        return (distances[:, 0] + distances[:, 2]) * (distances[:, 1] + distances[:, 3])

    shared = area(torch.minimum(sides, truth))
    overlap = shared / (area(sides) + area(truth) - shared)
    return {
        "person": 4 * focal(found[:, 0], maps[:, 0], maps[:, 6]),
        "box": -1.5 * (overlap.log() * weight).sum() / (weight.sum() + 1),
    }


def speed_up(net: SceneNet) -> None:
    """On a CPU, bfloat16 is fast except in depthwise layers, and the first layers cost most and need no change."""
    for layer in net.modules():
        if isinstance(layer, torch.nn.Conv2d) and layer.groups > 1:
            in_float32 = torch.autocast("cpu", enabled=False)(layer.forward)
            layer.forward = lambda maps, run=in_float32: run(maps.float()).to(maps.dtype)  # type: ignore[method-assign,misc]
    for name, parameter in net.to4.named_parameters():
        parameter.requires_grad = name.startswith("2.conv_pw") or name.startswith("2.bn2")


def main() -> None:
    parser = options(__doc__, steps=16500)
    parser.add_argument(
        "--start-from", type=Path, help="a finished checkpoint to fine-tune, in place of ImageNet's weights"
    )
    parser.add_argument("--first-stage-without", type=int, nargs="+", help="train a starting point without these folds")
    chosen = parser.parse_args()
    without = chosen.first_stage_without
    torch.manual_seed(0)
    net = SceneNet(pretrained=chosen.start_from is None)
    if chosen.start_from:
        net.load_state_dict(torch.load(chosen.start_from)["net"])
    net.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    speed_up(net)
    samples = SceneSamples(without or [chosen.leave_out], seed=chosen.steps)

    def losses() -> dict[str, Tensor]:
        pixels, table, people = (
            torch.from_numpy(np.stack(part)) for part in zip(*(samples.sample() for _ in range(BATCH)), strict=True)
        )
        with torch.autocast("cpu", torch.bfloat16):
            found_table, found_people = net((pixels.permute(0, 3, 1, 2).float() - 128) / PIXEL_SCALE)
        return table_losses(found_table.float(), table) | people_losses(found_people.float(), people)

    folder = run_folder(f"without{''.join(map(str, without))}" if without else run_name(chosen.leave_out))
    optimise(net, losses, chosen.steps, 1.2e-3 if chosen.start_from else 2.5e-3, folder / "scene.pt")
    export(net, {"picture": torch.zeros(1, 3, HEIGHT, WIDTH)}, ["table", "people"], folder / "scene.onnx")


if __name__ == "__main__":
    main()
