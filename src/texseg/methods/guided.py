"""The default method with labels."""

from pydantic import Field

from texseg.declaration import Method, Settings, Stage


class Refining(Settings):
    """How boundaries are placed."""

    smoothing: float = Field(
        1.0, ge=0, le=100, description="Multiplies the cost of a boundary. Lower it to keep finer structure."
    )


METHOD = Method(
    name="guided",
    summary="Colour and texture features were reduced by slow feature analysis and classified by kernel ridge regression.",
    stages=(
        Stage("features", "texseg.stages.guided.features"),
        Stage("sample", "texseg.stages.guided.sample", learns_for_later=True),
        Stage("select", "texseg.stages.guided.select"),
        Stage("cluster", "texseg.stages.guided.cluster"),
        Stage("assign", "texseg.stages.guided.assign"),
        Stage("refine", "texseg.stages.guided.refine", Refining),
    ),
    takes_labels=True,
    bytes_per_pixel=150,
    seconds_per_megapixel=0.6,
)
