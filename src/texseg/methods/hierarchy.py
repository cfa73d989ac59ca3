"""`hierarchy`: a tree of regions, from a fitted contour network and a fitted cost of merging."""

from pydantic import Field

from texseg.declaration import Method, Settings, Stage


class Cut(Settings):
    """Where the tree of regions is cut."""

    level: float = Field(
        0.4,
        ge=0,
        le=1,
        description="Keep the borders stronger than this in the soft boundary map. Lower gives more regions.",
    )
    regions: int | None = Field(
        None,
        ge=1,
        le=65535,
        description="Cut into this many regions, whatever `level` says. The most is the number of "
        "superpixels, a few hundred.",
    )


METHOD = Method(
    name="hierarchy",
    summary=(
        "Colour, Gabor and local binary pattern features were projected on each image's slowest features. "
        "From their gradients and the pixels, a small convolutional network estimated contours, whose "
        "watershed basins were merged greedily at a cost given by a second network. The resulting tree of "
        "regions was cut at one level, or at a given number of regions."
    ),
    stages=(
        Stage("describe", "texseg.stages.hierarchy.describe"),
        Stage("contours", "texseg.stages.hierarchy.contours"),
        Stage("agglomerate", "texseg.stages.hierarchy.agglomerate"),
        Stage("cut", "texseg.stages.hierarchy.cut", Cut),
    ),
    takes_labels=False,
    seconds_per_megapixel=1.0,
    cached_bytes_per_pixel=25,
    longest_side=1024,
    pictures={"boundaries": "agglomerate"},
)
