"""CFS-SC: constrained feature selection and spectral clustering (Salmi, Hammouche and Macaire 2021)."""

from typing import Literal

from pydantic import Field, field_validator

from texseg.declaration import Method, Settings, Stage


class FeatureSettings(Settings):
    window: int = Field(23, ge=3, le=127, description="The side of the co-occurrence window, an odd number.")
    grey_levels: int = Field(256, ge=2, le=256, description="The levels of the co-occurrence matrices.")
    cell: int = Field(
        4,
        description="Features are kept for squares of this side: 4, 2 or 1. The paper has 1, "
        "which takes many times the time and memory.",
    )

    @field_validator("window")
    @classmethod
    def _is_odd(cls, window: int) -> int:
        if window % 2 == 0:
            raise ValueError("The window is centred on a pixel, so its side is odd")
        return window

    @field_validator("cell")
    @classmethod
    def _is_a_power_of_two(cls, cell: int) -> int:
        if cell not in (1, 2, 4):
            raise ValueError("It is 4, 2 or 1")
        return cell


class SampleSettings(Settings):
    samples: int = Field(
        300, ge=20, le=2000, description="The pixels that are clustered: prototypes and a hexagonal grid."
    )


class SelectSettings(Settings):
    score: Literal["similarity", "c1", "c2", "c3", "c4", "c5", "none"] = Field(
        "similarity",
        description="What ranks the features: the paper's `similarity` score, or a rival from `c1` to `c5`. "
        "`none` keeps them all (CSC).",
    )
    n_features: int | None = Field(
        None,
        ge=1,
        description="How many features to keep. By default, as many as minimise the `similarity` score, "
        "or half of them with a rival score.",
    )
    rank_all: bool = Field(False, description="Rank every feature, to see the whole score curve.")
    sigma: float = Field(
        0.7071, ge=0.01, le=100, description="The width of the similarity kernel. The paper has 1."
    )


class ClusterSettings(Settings):
    clustering: Literal["prototypes", "kmeans"] = Field(
        "prototypes",
        description="Group the embedded samples by their nearest prototype, or by k-means (Algorithm 1).",
    )


class RefineSettings(Settings):
    refine: Literal["merge", "none", "learned"] = Field(
        "merge",
        description="`merge` gives regions under 0.5% of the image to a neighbour, as in the paper. "
        "`learned` is the refinement of `guided`.",
    )


METHOD = Method(
    name="cfs-sc",
    summary=(
        "Pixels were described by Haralick, Gabor and colour features. A subset was chosen by forward "
        "selection on a constraint score, from the must-link and cannot-link pairs of the labelled pixels. "
        "A sample of pixels was grouped by constrained spectral clustering, and every other pixel was "
        "classified by its out-of-sample embedding (CFS-SC; Salmi et al. 2021)."
    ),
    stages=(
        Stage("features", "texseg.stages.cfs_sc.features", FeatureSettings),
        Stage("sample", "texseg.stages.cfs_sc.sample", SampleSettings, learns_for_later=True),
        Stage("select", "texseg.stages.cfs_sc.select", SelectSettings),
        Stage("cluster", "texseg.stages.cfs_sc.cluster", ClusterSettings),
        Stage("assign", "texseg.stages.cfs_sc.assign"),
        Stage("refine", "texseg.stages.cfs_sc.refine", RefineSettings),
    ),
    takes_labels=True,
    citations=(
        "Salmi A, Hammouche K, Macaire L (2021). Constrained feature selection for semisupervised "
        "color-texture image segmentation using spectral clustering. Journal of Electronic Imaging 30(1), "
        "013014. doi:10.1117/1.JEI.30.1.013014",
    ),
    bytes_per_pixel=200,
    seconds_per_megapixel=1.5,
)
