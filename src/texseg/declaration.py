"""How a method is declared: a chain of stages, each with its own settings."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import import_module
from types import ModuleType

from pydantic import BaseModel, ConfigDict


class Settings(BaseModel):
    """Base of every group of settings. A field has a default, bounds and a ``description``."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


@dataclass(frozen=True)
class Stage:
    """One step of a method: a Snakemake rule, a zarr store, and a module in `texseg.stages`."""

    name: str
    module: str  # named, not imported, so that a run is planned without loading the science stack
    settings: type[Settings] = Settings
    learns_for_later: bool = False  # its state serves later ``fit`` calls only, so a model leaves it out

    @property
    def code(self) -> ModuleType:
        return import_module(self.module)


@dataclass(frozen=True)
class Method:
    """With labels, the first stage never sees them, so a new click reruns from the second on."""

    name: str
    summary: str  # a few sentences, fit for the methods section of a paper
    stages: tuple[Stage, ...]
    takes_labels: bool
    citations: tuple[str, ...] = ()
    bytes_per_pixel: int = 200  # peak memory on an RGB view, which decides when an image is tiled
    seconds_per_megapixel: float = 1.0  # on one core, for estimates and cluster requests
    cached_bytes_per_pixel: float = 20  # of all its stores for an image held whole, for estimates
    longest_side: int | None = None  # with no labels: larger images are reduced to this, not tiled
    pictures: Mapping[str, str] = field(default_factory=dict)  # uint8 maps to save, and their stages
