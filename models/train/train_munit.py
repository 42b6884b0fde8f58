"""Train MUNIT between players seen straight and players seen obliquely, as the rally paper does."""

import numpy as np
import torch
from crops import UNCHANGED, as_input, by_clip, crop, is_oblique
from footage import run_name
from munit import STYLE, Munit, critic
from torch import Tensor, nn
from torch.nn.functional import l1_loss
from training import optimise, options, run_folder

BATCH = 16
IMAGE_WEIGHT = 10  # MUNIT's own; its other losses weigh 1
RATE, BETAS = 1e-3, (0.5, 0.999)


def main() -> None:
    chosen = options(__doc__, steps=1200).parse_args()
    torch.manual_seed(0)
    rng, net, critics = np.random.default_rng(0), Munit(), nn.ModuleList([critic(), critic()])
    tracks = [track for clip in by_clip([chosen.leave_out]) for track in clip]
    pools = [[track for track in tracks if is_oblique(track) == oblique] for oblique in (False, True)]
    critics_optimiser = torch.optim.Adam(critics.parameters(), RATE / 2, BETAS)

    def losses() -> dict[str, Tensor]:
        real = [
            as_input([crop(pool[pick], UNCHANGED, rng) for pick in rng.integers(len(pool), size=BATCH)])
            for pool in pools
        ]
        parts = dict.fromkeys(["image", "content", "style", "fooling"], torch.zeros(()))
        for own, other in [(0, 1), (1, 0)]:
            source, target = net.domains()[own], net.domains()[other]
            content, style = source.content(real[own]), torch.randn(BATCH, STYLE)
            translated = target.decode(content, style)

            # The critics learn by least squares, a step for each of the translator's.
            critics_optimiser.zero_grad()
            for_real, for_translated = critics[other](torch.cat([real[other], translated.detach()])).chunk(2)
            ((for_real - 1).square().mean() + for_translated.square().mean()).backward()
            critics_optimiser.step()

            added = {
                "image": IMAGE_WEIGHT * l1_loss(source.decode(content, source.style(real[own])), real[own]),
                "content": l1_loss(target.content(translated), content),
                "style": l1_loss(target.style(translated), style),
                "fooling": (critics[other](translated) - 1).square().mean(),
            }
            parts = {name: part + added[name] for name, part in parts.items()}
        return parts

    optimise(net, losses, chosen.steps, RATE, run_folder(run_name(chosen.leave_out)) / "munit.pt", BETAS)


if __name__ == "__main__":
    main()
