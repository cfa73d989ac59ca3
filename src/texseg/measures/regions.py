"""The measures that ignore ids: Prague's 21 criteria, Pont-Tuset and Marques's, and Berkeley's.

In the formulas T is a cell of the contingency table, g its row sum, s its column sum and n the total.
"""

import numpy as np

from texseg.measures.assignment import matched_cells
from texseg.measures.contingency import Contingency

OVERLAP = 0.75  # the Prague benchmark's threshold for a correct, an over- or an under-segmented region


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return np.divide(top, bottom, out=np.zeros(len(top)), where=bottom > 0)


def _split(whole: np.ndarray, areas: np.ndarray, count: np.ndarray, part_area: np.ndarray) -> np.ndarray:
    """Which cells are one of several parts that lie in a ``whole`` region and together cover it."""
    inside = count > OVERLAP * part_area
    parts, covered = np.bincount(whole, inside), np.bincount(whole, inside * count)
    return inside & ((parts >= 2) & (covered >= OVERLAP * areas))[whole]


def _region_relations(table: Contingency) -> dict[str, float]:
    """Hoover's correct, over- and under-segmented, missed and noise regions, as fractions of the area."""
    count, g, s = table.count, table.truth_areas[table.row], table.output_areas[table.column]
    correct = count >= OVERLAP * np.maximum(g, s)
    over = _split(table.row, table.truth_areas, count, s)
    under = _split(table.column, table.output_areas, count, g)
    related = correct | over | under
    areas = {
        "cs": count[correct],
        "os": count[over],
        "us": count[under],
        "me": np.delete(table.truth_areas, table.row[related]),
        "ne": np.delete(table.output_areas, table.column[related]),
    }
    return {name: area.sum() / table.total for name, area in areas.items()}


def _matched_areas(table: Contingency) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The diagonal, row sums and column sums of the table, once padded square and matched.

    Regions that the matching leaves over share no pixel. They are paired in order of area.
    """
    cells = matched_cells(table)
    size = max(len(table.truth_ids), len(table.output_ids))

    def lined_up(areas: np.ndarray, matched: np.ndarray) -> np.ndarray:
        return np.r_[areas[matched], -np.sort(-np.delete(areas, matched)), np.zeros(size - len(areas))]

    return (
        np.r_[table.count[cells], np.zeros(size - len(cells))],
        lined_up(table.truth_areas, table.row[cells]),
        lined_up(table.output_areas, table.column[cells]),
    )


def _median(values: np.ndarray) -> float:
    """As ``np.median``, without the tenth of a second that its first call spends on imports."""
    ordered = np.sort(values)
    return (ordered[(len(values) - 1) // 2] + ordered[len(values) // 2]) / 2


def _pixel_criteria(table: Contingency) -> dict[str, float]:
    """Prague's pixel-wise criteria, as fractions."""
    (d, g, s), n = _matched_areas(table), table.total
    return {
        "o": _median(1 - d[g > 0] / g[g > 0]),
        "c": _median(1 - d[s > 0] / s[s > 0]),
        "ca": _ratio(d * g, g + s - d).sum() / n,
        "co": d.sum() / n,
        "cc": _ratio(d * g, s).sum() / n,
        "i": 1 - d.sum() / n,
        "ii": _ratio((s - d) * g, n - g).sum() / n,
        "ea": _ratio(2 * d * g, g + s).sum() / n,
        "ms": (1.5 * d - 0.5 * s)[g > 0].sum() / n,
        "rm": np.sqrt(np.mean(((s - g) / n) ** 2)),
        "ci": (d * np.sqrt(_ratio(g, s))).sum() / n,
    }


def _entropy(areas: np.ndarray) -> float:
    """In nats."""
    shares = areas / areas.sum()
    return float(-(shares * np.log(shares)).sum())


def region_measures(table: Contingency) -> dict[str, float]:
    """Every measure that ignores ids, by column name and in the column's unit."""
    count, n = table.count, table.total
    g, s = table.truth_areas[table.row], table.output_areas[table.column]
    truth_error, output_error = 1 - count / g, 1 - count / s
    mirkin = (count * (g + s - 2 * count)).sum()  # ordered pairs of pixels that only one side joins
    truth_best, output_best = table.row_maxima(count).sum() / n, table.column_maxima(count).sum() / n
    variation = (count * np.log(g * s / count**2)).sum() / n
    regions = max(len(table.truth_ids), len(table.output_ids))
    covering = (table.truth_areas * table.row_maxima(count / (g + s - count))).sum() / n
    prague = {
        **_region_relations(table),
        **_pixel_criteria(table),
        "gce": min((count * truth_error).sum(), (count * output_error).sum()) / n,
        "lce": (count * np.minimum(truth_error, output_error)).sum() / n,
        "dm": mirkin / n**2,
        "dd": 1 - (truth_best + output_best) / 2,
    }
    pont_tuset = {
        "nvoi": 1 - variation / (2 * np.log(regions)) if regions > 1 else 1,
        "ssc": covering,
        "sdhd": output_best,
        "bgm": prague["co"],
        "vd": 1 - prague["dd"],
        "bce": 1 - (count * np.maximum(truth_error, output_error)).sum() / n,
    }
    measures = {
        **{name: 100 * value for name, value in prague.items()},
        "dvi": 3 * (_entropy(table.truth_areas) + _entropy(table.output_areas)) + 2 * _entropy(count),
        **{name: 100 * value for name, value in pont_tuset.items()},
        "pri": 1 - mirkin / max(n * (n - 1), 1),
        "voi": variation / np.log(2),
        "covering": covering,
    }
    return {name: float(value) + 0.0 for name, value in measures.items()}  # adding 0 turns -0 into 0
