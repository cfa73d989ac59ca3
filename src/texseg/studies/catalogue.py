"""Every study, declared: what it compares, what it varies and what it shows."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from texseg.errors import InputError, unknown

if TYPE_CHECKING:
    from texseg.settings import Recipe

PROTOTYPE_COUNTS = (2, 3, 4, 5)  # a class, as in section 4.1 of the CFS-SC paper
# Where accuracy is measured, besides at all features. Each costs an eigendecomposition; the last is Fig. 9's.
FEATURE_COUNTS = (1, 2, 4, 7, 11, 16, 24, 36, 60, 90)


@dataclass(frozen=True)
class Arm:
    """One line of a plot, or one row of a table."""

    name: str
    method: str = "cfs-sc"
    settings: Mapping[str, Any] = field(default_factory=dict)
    prototypes: int = PROTOTYPE_COUNTS[-1]


@dataclass(frozen=True)
class Study:
    """With an ``axis``, the sampled pixels are classified along it. Without, whole images are scored."""

    name: str
    title: str
    source: str  # what it repeats
    arms: tuple[Arm, ...]  # the others are compared with the first
    shown: tuple[str, ...]  # the measures that are plotted
    axis: Literal["features", "prototypes"] | None = None
    draws: int = 100  # as in the paper

    @property
    def methods(self) -> list[str]:
        return list(dict.fromkeys(arm.method for arm in self.arms))

    @property
    def help_line(self) -> str:
        return f"  {self.name:22}{self.source}"

    def recipes(self, given: Mapping[str, Any]) -> dict[str, "Recipe"]:
        """By arm: a user's settings, and over them the study's own."""
        from texseg.settings import resolve  # here, so that the command's help need not wait for it

        shared = {"rank_all": "score" in self.shown, "n_features": FEATURE_COUNTS[-1]} if self.axis else {}
        fixed = {*shared, *set.intersection(*(set(arm.settings) for arm in self.arms))}
        for key, value in given.items():
            name = key.rpartition(".")[2]
            if name in fixed or (self.axis and (name, value) == ("score", "none")):
                raise InputError(
                    f"The study '{self.name}' cannot run with {key}={value}. Leave that setting out."
                )
        recipes = {}
        for arm in self.arms:
            own = {f"{arm.method}.{name}": value for name, value in {**shared, **arm.settings}.items()}
            recipes[arm.name] = resolve(self.methods, {**given, **own})[self.methods.index(arm.method)]
        return recipes


SCORES = (
    Arm("similarity", settings={"score": "similarity"}),
    *(Arm(f"C{number}", settings={"score": f"c{number}"}) for number in range(1, 6)),
)
CFS_SC, CFS_SC_NR = Arm("CFS-SC"), Arm("CFS-SC-nr", settings={"refine": "none"})
CSC = Arm("CSC", settings={"score": "none"})
CSC_NR = Arm("CSC-nr", settings={"score": "none", "refine": "none"})
UNGROUPED = {"grouping": False}  # the paper's chain, without the last step that it only proposes
MDSCCT = Arm("MDSCCT", "mdscct", UNGROUPED)
MD2S = Arm("MD2S", "mdscct", UNGROUPED | {"variant": "md2s"})

STUDIES = {
    study.name: study
    for study in (
        Study(
            "scores", "Constraint scores against features", "CFS-SC Fig. 4", SCORES, ("score",), "features"
        ),
        Study(
            "prototypes",
            "Accuracy against features, by prototypes a class",
            "CFS-SC Fig. 5",
            tuple(Arm(f"{count} prototypes", prototypes=count) for count in reversed(PROTOTYPE_COUNTS)),
            ("accuracy",),
            "features",
        ),
        Study(
            "samples",
            "Accuracy against features, by sampled pixels",
            "CFS-SC Fig. 6",
            tuple(Arm(f"{count} samples", settings={"samples": count}) for count in (300, 200, 400)),
            ("accuracy",),
            "features",
        ),
        Study(
            "optimum",
            "The score's minimum beside the best accuracy",
            "CFS-SC Fig. 7",
            SCORES[:1],
            ("score", "accuracy"),
            "features",
        ),
        Study(
            "rivals",
            "Accuracy against features, by score",
            "CFS-SC Fig. 8",
            SCORES,
            ("accuracy",),
            "features",
        ),
        Study(
            "rivals-by-prototypes",
            "Accuracy against prototypes with half of the features, by score",
            "CFS-SC Fig. 9",
            SCORES,
            ("accuracy",),
            "prototypes",
        ),
        Study(
            "tables",
            "Every measure, with and without selection and refinement",
            "CFS-SC Tables 1 to 4",
            (CFS_SC, CFS_SC_NR, CSC, CSC_NR),
            ("co", "cs", "ca", "gce", "nvoi", "bce"),
            draws=5,
        ),
        Study(
            "berkeley",
            "Photographs, from prototypes",
            "CFS-SC section 4.5",
            (CFS_SC, CFS_SC_NR, Arm("guided", "guided")),
            ("accuracy", "co", "pri", "boundary_f"),
            draws=1,
        ),
        Study(
            "cfs-sc-ablations",
            "CFS-SC with one step changed",
            "CFS-SC sections 3.4, 4.1 and 4.2.2",
            (
                CFS_SC,
                Arm("no refinement", settings=CFS_SC_NR.settings),
                Arm("no selection", settings=CSC.settings),
                Arm("k-means", settings={"clustering": "kmeans"}),
                Arm("sigma 1", settings={"sigma": 1}),
            ),
            ("accuracy", "miou"),
            draws=5,
        ),
        Study(
            "mdscct",
            "Photographs, with no labels",
            "MDSCCT Tables 1 to 3",
            (MDSCCT, MD2S, Arm("with grouping", "mdscct"), Arm("hierarchy", "hierarchy")),
            ("pri", "voi", "gce", "bde", "boundary_ois", "regions"),
            draws=1,
        ),
        Study(
            "mdscct-ablations",
            "MDSCCT with steps left out",
            "MDSCCT sections 3.2 and 3.3",
            (
                MDSCCT,
                Arm("no merging", "mdscct", UNGROUPED | {"merging": False}),
                Arm("no refinement", "mdscct", UNGROUPED | {"refinement": False}),
                Arm("neither", "mdscct", UNGROUPED | {"merging": False, "refinement": False}),
                Arm("no contours", "mdscct", UNGROUPED | {"variant": "no-contours"}),
                MD2S,
            ),
            ("pri", "voi", "bde", "regions"),
            draws=1,
        ),
    )
}


def get_study(name: str) -> Study:
    if name not in STUDIES:
        raise unknown("study", name, STUDIES)
    return STUDIES[name]
