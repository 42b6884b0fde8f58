"""When each real clip's rallies start and end, as far as its labels say."""

import math
from dataclasses import dataclass

from footage import Label

# Points whose first labelled bounce is the serve's second.
FIRST_BOUNCE_MISSING = {"lyon-01-01", "lyon-01-06", "lyon-01-09", "lyon-01-10"}


@dataclass(frozen=True)
class Rally:
    start_s: float  # minus infinity if it is before the clip
    end_s: float  # infinity if it is after it
    end_doubt_s: float = 0.0


def rallies_of(name: str, label: Label) -> list[Rally] | None:
    """None for a clip whose rallies are not labelled."""
    if "rallies" in label:
        return [Rally(rally["start_s"] or -math.inf, rally["end_s"] or math.inf) for rally in label["rallies"]]
    if "bounces_s" not in label:
        return None
    # A serve lands about 0.15 s after the racket meets it, and the last ball dies within a second of its bounce.
    bounces = label["bounces_s"]
    return [Rally(bounces[0] - (0.55 if name in FIRST_BOUNCE_MISSING else 0.15), bounces[-1] + 0.55, 0.35)]
