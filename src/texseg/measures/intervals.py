"""The confidence interval of a mean, for groups of images and for studies alike."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

CONFIDENCE = 0.95


class Interval(NamedTuple):
    """Student's t interval of a mean: mean ± t(0.975, n - 1) s / √n. One value has no bounds."""

    mean: float | None = None
    low: float | None = None
    high: float | None = None

    @classmethod
    def of(cls, values: Sequence[float]) -> "Interval":
        if len(values) < 2:
            return cls(*values)
        from scipy.special import stdtrit

        mean, error = float(np.mean(values)), np.std(values, ddof=1) / np.sqrt(len(values))
        half = float(stdtrit(len(values) - 1, (1 + CONFIDENCE) / 2) * error)
        return cls(mean, mean - half, mean + half)
