"""What a run found, as plain data. The tables, the report and the closing summary are made from it."""

from dataclasses import dataclass, field
from typing import Any


@dataclass
class Outcome:
    """One image under one method."""

    image: str  # the file's stem
    method: str
    shape: tuple[int, int]
    pixels: dict[int, int]  # by class id, 0 for an absent class; or by region id. Masked pixels are left out
    pixel_area: float | None = None  # in ``unit`` squared
    unit: str | None = None
    group: str = ""  # from a sample sheet
    confidence: float | None = None  # the mean, 0..1, for the methods with labels
    unfamiliar: bool = False  # unlike the images that the model was taught on
    next_clicks: list[tuple[int, int]] = field(default_factory=list)  # x and y, the least certain first
    selected_features: list[str] = field(default_factory=list)
    score_curve: list[float] = field(default_factory=list)  # the score after each feature was added
    seconds: dict[str, float] = field(default_factory=dict)  # by stage
    files: dict[str, str] = field(default_factory=dict)  # by kind, relative to the output folder
    thumbnails: dict[str, str] = field(default_factory=dict)  # by kind; JPEGs, relative to the output folder
    measures: dict[str, float] = field(default_factory=dict)  # with truth, by column of metrics.csv
    evaluation: dict[str, Any] = field(default_factory=dict)  # what `texseg.measures` pools across images
    downsample: float = 1.0  # full-size pixels, in which ``next_clicks`` are given, to one of ``shape``


@dataclass(frozen=True)
class Failure:
    image: str
    method: str | None  # None if no method could use the image
    message: str


@dataclass
class RunSummary:
    outcomes: list[Outcome]  # by image, then method
    failures: list[Failure]
    classes: dict[int, tuple[str, str]]  # name and #rrggbb colour, by id
    settings: dict[str, dict[str, Any]]  # every value, by method, in the order that the methods were run
    versions: dict[str, str]  # by package
    pooled: bool = False  # one model, taught in this run or loaded, served every image
