"""MDSCCT: segmentation with no labels, by de-texturing and constrained k-means (Mignotte 2012)."""

from typing import Literal

from pydantic import Field

from texseg.declaration import Method, Settings, Stage


class Variant(Settings):
    variant: Literal["mdscct", "no-contours", "md2s"] = Field(
        "mdscct",
        description="`no-contours` leaves out the soft edge map. `md2s` is the paper's forerunner, which "
        "also lacks the thresholded targets, the adaptive constraint and the refinement.",
    )


class Merging(Settings):
    merging: bool = Field(
        True, description="Merge small regions into their neighbours. Off, it also stops `grouping`."
    )


class Clustering(Variant, Merging):
    kmax: int = Field(
        10,
        ge=2,
        le=64,
        description="The number of clusters for the most complex image. More give more regions.",
    )


class Refining(Variant, Merging):
    refinement: bool = Field(True, description="Move the borders onto those of an over-segmentation.")
    grouping: bool = Field(
        True,
        description="Join alike regions across weak borders. Off, the method has only the paper's steps.",
    )


METHOD = Method(
    name="mdscct",
    summary=(
        "Images were segmented without labels by MDSCCT. Local colour and gradient histograms were reduced "
        "to three dimensions by multidimensional scaling, weighted by a soft edge map. The resulting "
        "de-textured image was clustered by spatially constrained k-means, with the number of clusters set "
        "by the image's complexity. Small regions were merged, borders were refined on an "
        "over-segmentation, and alike regions were grouped across weak borders."
    ),
    stages=(
        Stage("features", "texseg.stages.mdscct.features"),
        Stage("detexture", "texseg.stages.mdscct.detexture", Variant),
        Stage("cluster", "texseg.stages.mdscct.cluster", Clustering),
        Stage("boundaries", "texseg.stages.mdscct.boundaries", Refining),
        Stage("refine", "texseg.stages.mdscct.refine", Refining),
    ),
    takes_labels=False,
    citations=(
        "Mignotte M (2012). MDS-based segmentation model for the fusion of contour and texture cues in "
        "natural images. Computer Vision and Image Understanding. doi:10.1016/j.cviu.2012.05.002",
    ),
    bytes_per_pixel=100,
    seconds_per_megapixel=1.0,
    cached_bytes_per_pixel=40,
    longest_side=1280,  # four times the working size: borders are drawn smoothly at this size
    pictures={"detextured": "detexture", "boundaries": "boundaries"},
)
