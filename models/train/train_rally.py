"""Train the rally LSTM: long on simulated matches alone, then briefly with real clips, which are too few for long."""

from pathlib import Path

import numpy as np
import torch
from bootstrap import export_rally
from footage import WORK, run_name
from rally_data import PLAYERS, SINCE_END, SINCE_START, STATE, STEP_S, STEPS, UNKNOWN, Stretches, real, simulated
from rally_net import FEATURES, RallyNet
from torch import Tensor
from torch.nn import functional
from training import optimise, options, run_folder

BATCH, REAL_IN_BATCH = 32, 4
SIMULATED_STEPS = 15000
# The first seconds of watching are a small part of each stretch, and the start of every video.
STEP_WEIGHTS = 1 + 2 * (-torch.arange(STEPS) * STEP_S / 1.5).exp()


def age_loss(told: Tensor, truth: Tensor) -> Tensor:
    known = ~truth.isnan()
    return functional.smooth_l1_loss(told[known], truth[known], beta=0.2, reduction="sum") / (known.sum() + 1)


def rally_losses(net: RallyNet, stretches: Stretches, real_count: int) -> dict[str, Tensor]:
    batch = [stretches.real() if index < real_count else stretches.simulated() for index in range(BATCH)]
    steps = torch.from_numpy(np.stack(batch))
    told, state = net(steps[..., :FEATURES]), steps[..., STATE].long()
    each = functional.cross_entropy(told[..., :3].transpose(1, 2), state, ignore_index=UNKNOWN, reduction="none")
    return {
        "state": (each * STEP_WEIGHTS).mean(),
        "start": 0.3 * age_loss(told[..., 3], steps[..., SINCE_START]),
        "end": 0.3 * age_loss(told[..., 4], steps[..., SINCE_END]),
    }


def main() -> None:
    parser = options(__doc__, steps=2000)
    parser.add_argument("source", type=Path, help="a folder that export_clips.py has filled")
    chosen = parser.parse_args()
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    net, matches = RallyNet(), simulated()
    # This stage sees nothing real, so every fold shares its checkpoint.
    unreal = Stretches(matches, [])
    net.read.get_parameter("0.weight").data[:, PLAYERS] = 0  # it has no players, so their weights start from nothing
    optimise(net, lambda: rally_losses(net, unreal, 0), SIMULATED_STEPS, 5e-3, WORK / "rally-simulated.pt")

    mixed, folder = (
        Stretches(matches, real(chosen.source, {1, 2, 3} - {chosen.leave_out})),
        run_folder(run_name(chosen.leave_out)),
    )
    optimise(net, lambda: rally_losses(net, mixed, REAL_IN_BATCH), chosen.steps, 1.5e-3, folder / "rally.pt")
    export_rally(net, folder)


if __name__ == "__main__":
    main()
