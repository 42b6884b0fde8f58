"""The rally LSTM."""

import torch
from torch import Tensor, nn

CAMERA, BALL, PLAYER = 3, 13, 10
FEATURES = CAMERA + 2 * BALL + 2 * PLAYER
HIDDEN, LAYERS = 64, 2
IDLE, PLAYING, OVER = range(3)


class RallyNet(nn.Module):
    def __init__(self, features: int = FEATURES) -> None:
        super().__init__()
        self.read = nn.Sequential(nn.Linear(features, 96), nn.ReLU(), nn.Linear(96, HIDDEN), nn.ReLU())
        self.lstm = nn.LSTM(HIDDEN, HIDDEN, LAYERS, batch_first=True)
        self.tell = nn.Linear(HIDDEN, 5)
        for layer in range(LAYERS):
            self.lstm.get_parameter(f"bias_hh_l{layer}").data[HIDDEN : 2 * HIDDEN] = 1  # remember by default

    def forward(self, features: Tensor) -> Tensor:
        """For each step, the logits of idle, playing and over, then the seconds since the start and since the end."""
        told: Tensor = self.tell(self.lstm(self.read(features))[0])
        return told


class OneStep(nn.Module):
    """The same network a step at a time, with its memory as an input and an output."""

    def __init__(self, net: RallyNet) -> None:
        super().__init__()
        self.net = net
        self.gates = nn.ModuleList(nn.Linear(2 * HIDDEN, 4 * HIDDEN) for _ in range(LAYERS))
        for layer, gates in enumerate(self.gates):
            weights, biases = (
                [net.lstm.get_parameter(f"{kind}_{side}_l{layer}") for side in ("ih", "hh")]
                for kind in ("weight", "bias")
            )
            gates.load_state_dict({"weight": torch.cat(tuple(weights), 1), "bias": biases[0] + biases[1]})

    def forward(self, features: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        signal, before, after = self.net.read(features), torch.split(memory, HIDDEN, 1), []
        for layer, gates in enumerate(self.gates):
            admit, keep, fresh, show = gates(torch.cat([signal, before[2 * layer]], 1)).split(HIDDEN, 1)
            cell = keep.sigmoid() * before[2 * layer + 1] + admit.sigmoid() * fresh.tanh()
            signal = show.sigmoid() * cell.tanh()
            after += [signal, cell]
        told = self.net.tell(signal)
        return torch.cat([told[:, :3].softmax(1)[:, PLAYING:], told[:, 3:]], 1), torch.cat(after, 1)
