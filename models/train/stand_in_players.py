"""Players for simulated rallies, made from real ones.

The simulator's figures move only to hit the ball, and an LSTM that learns from them takes every real stroll for play.
So a simulated ball is paired with how real players behave, on average, at that phase of a point, plus how real players
differed from that average at some unrelated moment.
"""

import numpy as np

# Steps before a serve, after it, and after a rally's end over which behaviour still changes.
BEFORE, DURING, AFTER = 60, 20, 45
PHASES = 1 + BEFORE + DURING + AFTER
PRESENT, BEHAVIOUR = 0, slice(1, 7)


def phases(playing: np.ndarray) -> np.ndarray:
    """For each step, a number for where it lies in a point; 0 is a pause far from any."""
    phase = np.zeros(len(playing), int)
    edges = np.flatnonzero(np.diff(playing, prepend=False, append=False))
    for start, end in edges.reshape(-1, 2):
        after = np.arange(end, min(end + AFTER, len(playing)))
        phase[after] = 1 + BEFORE + DURING + after - end
        before = np.arange(max(start - BEFORE, 0), start)
        nearer = (phase[before] == 0) | (phase[before] - (1 + BEFORE + DURING) > start - before)
        phase[before[nearer]] = 1 + BEFORE + before[nearer] - start
        phase[start:end] = 1 + BEFORE + np.minimum(np.arange(end - start), DURING - 1)
    return phase


class StandIns:
    def __init__(self, players: list[np.ndarray], playing: list[np.ndarray]) -> None:
        """Takes each real clip's players, as steps by ends by values, and when it is in play."""
        seen, phase = np.concatenate(players), np.concatenate([phases(each) for each in playing])
        present = seen[..., PRESENT] > 0
        self.mean = seen[present][:, BEHAVIOUR].mean(0)
        totals, counts = np.zeros((PHASES, len(self.mean))), np.zeros((PHASES, 1))
        np.add.at(totals, phase, ((seen[..., BEHAVIOUR] - self.mean) * present[..., None]).sum(1))
        np.add.at(counts, phase, present.sum(1, keepdims=True))
        # A phase with few examples stays near the overall mean.
        self.typical = totals / (counts + 20)
        self.residue = seen.copy()
        self.residue[..., BEHAVIOUR] -= self.typical[phase, None] * present[..., None]

    def make(self, playing: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        first = rng.integers(len(self.residue) - len(playing))
        players = self.residue[first : first + len(playing)].copy()
        # Beginners neither crouch nor settle, and nobody keeps exact time.
        formality, lag = rng.uniform(0, 1.4), rng.integers(-4, 5)
        phase = phases(playing)[np.clip(np.arange(len(playing)) + lag, 0, len(playing) - 1)]
        players[..., BEHAVIOUR] += formality * self.typical[phase, None] * players[..., PRESENT, None]
        players[..., -2:] = 0  # appearance
        return np.asarray(players)
