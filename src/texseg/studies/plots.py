"""A study's figure: means with their 95% confidence intervals."""

import warnings
from collections.abc import Sequence
from typing import BinaryIO

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from texseg.measures.pooling import recall_and_precision
from texseg.palette import SAFE_COLOURS
from texseg.studies.catalogue import PROTOTYPE_COUNTS, Study
from texseg.studies.summary import Estimate
from texseg.studies.trial import AT_MINIMUM, Trial

MOST_IMAGES = 5  # with a panel or a line of their own; the table holds them all
PANEL_INCHES = (4.2, 3.1)
COLOURS = [SAFE_COLOURS[index] for index in (1, 0, 2, 3, 5, 6)]  # those that show as thin lines on white
LINEAR_RANGE = 30  # scores that span a larger factor are drawn on a logarithmic axis
MARKERS = "os^vD<"
FEATURE_TICKS = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000)
UNBOUNDED = ("voi", "bde", "regions")  # the axes of the others end just past 100
AXIS_LABELS = {
    "accuracy": "accuracy (%)",
    "miou": "mean IoU (%)",
    "pri": "PRI",
    "voi": "VoI (bits)",
    "bde": "BDE (pixels)",
    "boundary_f": "boundary F",
    "boundary_ois": "boundary F at each image's best threshold",
    "regions": "connected regions",
}


def _label(measure: str) -> str:
    return AXIS_LABELS.get(measure, f"{measure.upper()} (%)")


def _panels(figure: Figure, count: int) -> list[Axes]:
    columns = 2 if count == 4 else min(count, 3)
    rows = -(-count // columns)
    figure.set_size_inches(max(columns, 1.7) * PANEL_INCHES[0], max(rows, 1.2) * PANEL_INCHES[1] + 0.9)
    panels = [figure.add_subplot(rows, columns, index + 1) for index in range(count)]
    for panel in panels:
        panel.grid(color="0.92")
        panel.set_axisbelow(True)
        panel.spines[["top", "right"]].set_visible(False)
    return panels


def _select(estimates: Sequence[Estimate], image: str | None, arm: str, measure: str) -> list[Estimate]:
    return [own for own in estimates if (own.image, own.arm, own.measure) == (image, arm, measure)]


def _line(panel: Axes, estimates: Sequence[Estimate], index: int, label: str) -> None:
    ordered = sorted(estimates, key=lambda own: own.place or 0)
    places = np.array([own.place for own in ordered], float)
    mean, low, high = np.array([own.value for own in ordered], float).reshape(-1, 3).T
    marker = MARKERS[index] if len(places) < 20 else None
    panel.plot(places, mean, color=COLOURS[index], marker=marker, markersize=3.5, label=label)
    panel.fill_between(places, low, high, color=COLOURS[index], alpha=0.18, linewidth=0)


def _name_axis(panel: Axes, study: Study, title: str, measure: str) -> None:
    panel.set_title(title, parse_math=False)
    panel.set_ylabel(measure)
    if study.axis == "prototypes":
        panel.set(xlabel="prototypes a class", xticks=PROTOTYPE_COUNTS)
        return
    ticks = [tick for tick in FEATURE_TICKS if tick <= 1.15 * panel.dataLim.x1]
    panel.set(xlabel="features", xscale="log")
    panel.set_xticks(ticks, list(map(str, ticks)))
    panel.minorticks_off()


def _by_score(figure: Figure, study: Study, estimates: Sequence[Estimate], images: Sequence[str]) -> None:
    """Scores have scales of their own, so each has a panel, and the images are the lines."""
    for panel, arm in zip(_panels(figure, len(study.arms)), study.arms, strict=True):
        for index, image in enumerate(images):
            _line(panel, _select(estimates, image, arm.name, "score"), index, f"image {image}")
        _name_axis(panel, study, arm.name, "score (lower is better)")
        means = np.concatenate([np.asarray(line.get_ydata()) for line in panel.lines])
        if len(means) and means.min() > 0 and means.max() > LINEAR_RANGE * means.min():
            panel.set(yscale="log", ylim=(means.min() / 2, means.max() * 2))


def _mark_minimum(panel: Axes, estimates: Sequence[Estimate], image: str | None, arm: str) -> None:
    """Fig. 7: the score on an axis of its own, and the accuracy that its minimum gives."""
    (chosen,), (accuracy,) = (_select(estimates, image, AT_MINIMUM, name) for name in ("chosen", "accuracy"))
    (x, _, right), (y, _, top) = np.array([chosen.value, accuracy.value], float)
    panel.errorbar(x, y, top - y, right - x, "k*", markersize=8, label="accuracy at the score's minimum")
    twin = panel.twinx()
    _line(twin, _select(estimates, image, arm, "score"), 1, "score")
    twin.set_ylabel("score (lower is better)")
    twin.spines["top"].set_visible(False)


def _by_image(figure: Figure, study: Study, estimates: Sequence[Estimate], images: Sequence[str]) -> None:
    shown = [*images, None] if len(images) > 2 else images  # two leave too wide an interval
    for panel, image in zip(_panels(figure, len(shown)), shown, strict=True):
        for index, arm in enumerate(study.arms):
            name = arm.name if len(study.arms) > 1 else "accuracy"
            _line(panel, _select(estimates, image, arm.name, "accuracy"), index, name)
        _name_axis(panel, study, image or "all images", "accuracy on the samples (%)")
        panel.set_ylim(np.clip(panel.get_ylim(), 0, 101).tolist())
        if "score" in study.shown:
            _mark_minimum(panel, estimates, image, study.arms[0].name)


def _by_measure(figure: Figure, study: Study, estimates: Sequence[Estimate], trials: Sequence[Trial]) -> None:
    """Each arm's mean and interval, over a dot for each image; or for each draw, if there is one image."""
    curves = {
        arm.name: [
            t.details["boundary_curve"] for t in trials if t.arm == arm.name and "boundary_curve" in t.details
        ]
        for arm in study.arms
    }
    panels = _panels(figure, len(study.shown) + any(curves.values()))
    for panel, measure in zip(panels, study.shown, strict=False):
        for index, arm in enumerate(study.arms):
            own = [
                estimate for estimate in estimates if (estimate.arm, estimate.measure) == (arm.name, measure)
            ]
            if not own:
                continue
            dots = [estimate.value.mean for estimate in own[1:]]
            dots = dots or [trial.measures[measure] for trial in trials if trial.arm == arm.name]
            spread = (np.arange(len(dots)) * 0.618 + 0.5) % 1 - 0.5
            panel.scatter(np.array(dots), index + 0.5 * spread, 14, COLOURS[index], alpha=0.6, linewidths=0)
            mean, _, high = np.array(own[0].value, float)
            panel.errorbar(mean, index, xerr=high - mean, fmt="ko", markersize=4, capsize=4)
        panel.set(xlabel=_label(measure), ylim=(len(study.arms) - 0.5, -0.5))
        panel.set_xlim(np.clip(panel.get_xlim(), 0, None if measure in UNBOUNDED else 101).tolist())
        panel.set_yticks(range(len(study.arms)), [arm.name for arm in study.arms])
    for index, (name, own_curves) in enumerate(curves.items()):
        if own_curves:
            counts = np.sum(own_curves, axis=0)
            panels[-1].plot(*recall_and_precision(counts[counts[:, 3] > 0]), color=COLOURS[index], label=name)
            panels[-1].set(xlabel="boundary recall", ylabel="boundary precision", xlim=(0, 1), ylim=(0, 1))


def _caption(images: int, draws: int, shown: int | None) -> str:
    counts = f"{images} image{'s' * (images > 1)}" + f", {draws} draws each" * (draws > 1)
    counts += f" (the first {shown} are shown)" * bool(shown and shown < images)
    return f"{counts}; means with 95% confidence intervals" if max(images, draws) > 1 else counts


def _add_legend(figure: Figure) -> None:
    """One for all panels, whose lines have the same names."""
    named = {
        name: handle
        for panel in figure.axes
        for handle, name in zip(*panel.get_legend_handles_labels(), strict=True)
    }
    if named:
        legend = figure.legend(named.values(), named, loc="outside lower center", ncols=6, frameon=False)
        for text in legend.get_texts():
            text.set_parse_math(False)


def plot(file: BinaryIO, study: Study, trials: Sequence[Trial], estimates: Sequence[Estimate]) -> None:
    figure = Figure(layout="constrained")
    images = list(dict.fromkeys(trial.image for trial in trials))
    estimates = [estimate for estimate in estimates if estimate.measure in (*study.shown, "chosen")]
    if not study.axis:
        _by_measure(figure, study, estimates, trials)
    else:
        (_by_image if "accuracy" in study.shown else _by_score)(
            figure, study, estimates, images[:MOST_IMAGES]
        )
    caption = _caption(
        len(images), 1 + max(trial.draw for trial in trials), MOST_IMAGES if study.axis else None
    )
    figure.suptitle(f"{study.title} ({study.source})\n{caption}", fontsize=11)
    _add_legend(figure)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # an image's name may be in any script
        figure.savefig(file, dpi=110, format="png")
