"""Train the rally LSTM on simulated matches and real clips together."""

from pathlib import Path

import numpy as np
import torch
from bootstrap import export_rally
from rally_data import SINCE_END, SINCE_START, STATE, Stretches, real, simulated
from rally_net import FEATURES, RallyNet
from torch import Tensor
from torch.nn import functional
from training import optimise, options, run_folder

SIMULATED_IN_BATCH, REAL_IN_BATCH = 24, 8


def age_loss(told: Tensor, truth: Tensor) -> Tensor:
    known = ~truth.isnan()
    return functional.smooth_l1_loss(told[known], truth[known], beta=0.2, reduction="sum") / (known.sum() + 1)


def rally_losses(net: RallyNet, steps: Tensor) -> dict[str, Tensor]:
    told = net(steps[..., :FEATURES])
    return {
        "state": functional.cross_entropy(told[..., :3].flatten(0, 1), steps[..., STATE].flatten().long()),
        "start": 0.3 * age_loss(told[..., 3], steps[..., SINCE_START]),
        "end": 0.3 * age_loss(told[..., 4], steps[..., SINCE_END]),
    }


def main() -> None:
    parser = options(__doc__, steps=4000)
    parser.add_argument("source", type=Path, help="a folder that export_clips.py has filled")
    chosen = parser.parse_args()
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    net, stretches = RallyNet(), Stretches(simulated(), real(chosen.source, {1, 2, 3} - {chosen.leave_out}))

    def losses() -> dict[str, Tensor]:
        batch = [stretches.simulated() for _ in range(SIMULATED_IN_BATCH)] + [
            stretches.real() for _ in range(REAL_IN_BATCH)
        ]
        return rally_losses(net, torch.from_numpy(np.stack(batch)))

    folder = run_folder(chosen.leave_out)
    optimise(net, losses, chosen.steps, 5e-3, folder / "rally.pt")
    export_rally(net, folder)


if __name__ == "__main__":
    main()
