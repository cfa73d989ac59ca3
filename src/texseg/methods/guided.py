"""The default method with labels."""

from pydantic import Field

from texseg.declaration import Method, Settings, Stage


class Describing(Settings):
    """What is found before any label is seen."""

    contours: bool = Field(
        True,
        description="Let classes follow the regions that `hierarchy` finds; without, it takes about half the "
        "time and is less accurate. It has no effect on pooled models, tiles, or very small or large images.",
    )


class Refining(Settings):
    """How boundaries are placed."""

    smoothing: float = Field(
        1.0, ge=0, le=100, description="Multiplies the cost of a boundary. Lower it to keep finer structure."
    )


METHOD = Method(
    name="guided",
    summary=(
        "Colour, Gabor, local binary pattern and morphological features were reduced by slow feature "
        "analysis and pooled within edges. Kernels on these were weighted by their alignment with the "
        "must-link and cannot-link constraints of the marked pixels, and classified by kernel ridge "
        "regression with estimated class areas. A small network trained on that result and a Potts model "
        "placed the boundaries. Where the setting contours applied (single images of at most 1.5 megapixels "
        "and at least 192 pixels a side), class probabilities were also averaged over nested regions from a "
        "fitted contour detector."
    ),
    stages=(
        Stage("features", "texseg.stages.guided.features", Describing),
        Stage("sample", "texseg.stages.guided.sample", learns_for_later=True),
        Stage("select", "texseg.stages.guided.select"),
        Stage("cluster", "texseg.stages.guided.cluster"),
        Stage("assign", "texseg.stages.guided.assign"),
        Stage("refine", "texseg.stages.guided.refine", Refining),
    ),
    takes_labels=True,
    citations=(
        "Wiskott, L. and Sejnowski, T. J. (2002). Slow feature analysis: unsupervised learning of "
        "invariances. Neural Computation 14(4), 715-770.",
        "Kolmogorov, V. (2006). Convergent tree-reweighted message passing for energy minimization. "
        "IEEE Transactions on Pattern Analysis and Machine Intelligence 28(10), 1568-1583.",
    ),
    cached_bytes_per_pixel=33,
    bytes_per_pixel=130,
    seconds_per_megapixel=0.7,
)
