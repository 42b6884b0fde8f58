"""Write stand-ins for the ball and rally models, so that the pipeline can run and export their training data."""

import argparse
from pathlib import Path

import torch
from ball_net import MAX_SPOTS, PATCH_VALUES, IsolationRule
from export import export
from rally_net import FEATURES, HIDDEN, LAYERS, OneStep, RallyNet


def export_ball(net: torch.nn.Module, folder: Path) -> None:
    export(net, {"patches": torch.zeros(MAX_SPOTS, PATCH_VALUES)}, ["logits"], folder / "ball.onnx")


def export_rally(net: RallyNet, folder: Path) -> None:
    inputs = {"features": torch.zeros(1, FEATURES), "memory": torch.zeros(1, 2 * LAYERS * HIDDEN)}
    export(OneStep(net), inputs, ["belief", "next_memory"], folder / "rally.onnx")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    chosen = parser.parse_args()
    export_ball(IsolationRule(), chosen.folder)
    export_rally(RallyNet(), chosen.folder)
