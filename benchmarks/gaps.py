"""How often the interval of the largest gap between slices covers the truth, and how often it shows a gap."""

import sys
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from reportgen.stats.gaps import FEWEST, SlicedRows
from reportgen.stats.sample import Sample


@dataclass(frozen=True)
class Setting:
    sizes: tuple[int, ...]
    share: float
    gap: float
    """What the first slice's share is raised by."""
    weights: float = 0.0
    """The standard deviation of their logarithm."""
    groups: int = 0
    """In each slice, or in all if they span the slices."""
    spanning: int = 0
    """1 if a group moves every slice the same way, and -1 if it moves every other one the opposite way."""


SETTINGS = {
    "2 slices of 200": Setting((200, 200), 0.7, 0.15),
    "2 slices of 5,000": Setting((5000, 5000), 0.5, 0.04),
    "20 slices of 100": Setting((100,) * 20, 0.5, 0.35),
    "365 slices of 30": Setting((30,) * 365, 0.2, 0.7),
    "rare, with tiny slices": Setting((3000, 5000, *(12,) * 15, 3, 1), 0.003, 0.03),
    "weights": Setting((300,) * 5, 0.3, 0.3, weights=1),
    "heavy weights, rare": Setting((2000, 100, 100, 100), 0.03, 0.3, weights=2),
    "8 groups a slice": Setting((400,) * 4, 0.3, 0.5, groups=8),
    "40 groups a slice, rare": Setting((2000,) * 3, 0.02, 0.2, groups=40),
    "groups in every slice": Setting((600,) * 4, 0.4, 0.3, groups=30, spanning=1),
    "groups that pull apart": Setting((2000,) * 2, 0.5, 0.25, groups=100, spanning=-1),
    "12 such groups, weights": Setting((500,) * 2, 0.2, 0.6, weights=1, groups=12, spanning=-1),
}


def rates(setting: Setting, trials: int, seed: int = 0) -> tuple[float, float]:
    """The shares of test sets in which the interval covers the largest true gap, and in which it lies above 0."""
    rng, codes = np.random.default_rng(seed), np.repeat(np.arange(len(setting.sizes)), setting.sizes)
    assert setting.sizes[0] >= FEWEST
    limits, covered, shown = ndtri(setting.share + setting.gap * (codes == 0)), 0, 0
    for _ in range(trials):
        noise, groups = rng.normal(size=len(codes)), None
        if setting.groups:
            groups = rng.integers(setting.groups, size=len(codes)) + (not setting.spanning) * setting.groups * codes
            effects = rng.normal(size=groups.max() + 1)[groups] * (setting.spanning or 1) ** codes
            noise = 0.8 * noise + 0.6 * effects
        weights = rng.lognormal(0, setting.weights, len(codes)) if setting.weights else None
        sliced = SlicedRows(Sample(len(codes), weights, groups), codes, len(setting.sizes))
        gap = sliced.largest_gaps({"model": ((noise < limits) * 1.0).copy}, 0.95)["model"]
        covered, shown = covered + (gap.low <= setting.gap <= gap.high), shown + (gap.low > 0)
    return covered / trials, shown / trials


if __name__ == "__main__":
    trials = int(sys.argv[1]) if sys.argv[1:] else 1000
    print("| Setting | Covers, no gap | Covers, a gap | Shows that gap |\n|---|---|---|---|")
    for name, setting in SETTINGS.items():
        shares = rates(replace(setting, gap=0), trials)[0], *rates(setting, trials)
        print(f"| {name} | {' | '.join(f'{share:.1%}' for share in shares)} |")
