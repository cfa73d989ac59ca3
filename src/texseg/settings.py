"""The settings that belong to no stage, and the sorting of a user's settings among the stages."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt, ValidationError

from texseg.declaration import Method, Settings
from texseg.errors import InputError, unknown
from texseg.methods import all_methods, get_method

Group = TypeVar("Group", bound=Settings)


def listed(value: Any) -> Any:
    """Accept ``3`` and ``"3,2,1"`` for a list."""
    if isinstance(value, str):
        return value.split(",")
    return [value] if isinstance(value, int | float) else value


def _sides(value: Any) -> Any:
    if isinstance(value, str) and re.fullmatch(r"\d+,\d+", value):
        raise ValueError(f"Write {value.replace(',', '.')} for one size, or 2.0,5.0 for a width and a height")
    if isinstance(value, str) and re.search(r"[^\d\s.]$", value):
        raise ValueError("Give the number alone, and its unit as in pixel_unit=nm")
    return listed(value)


class Reading(Settings):
    """How image files are read."""

    bands: Annotated[tuple[PositiveInt, ...] | None, BeforeValidator(listed)] = Field(
        default=None,
        min_length=1,
        description="The bands to use, counted from 1, as in `4,3,2`. All by default.",
    )
    pyramid_level: int = Field(default=0, ge=0, description="The level of a pyramid to read; 0 is full size.")
    z: int | None = Field(default=None, ge=0, description="The plane of a Z stack, counted from 0.")
    t: int | None = Field(default=None, ge=0, description="The time point of a series, counted from 0.")
    pixel_size: Annotated[tuple[PositiveFloat, ...] | None, BeforeValidator(_sides)] = Field(
        default=None,
        min_length=1,
        max_length=2,
        description="A pixel's side, or its `width,height`, in `pixel_unit`. Overrides the file's.",
    )
    pixel_unit: str = Field(
        default="µm", description="The unit of `pixel_size`: nm, µm (um), mm, cm, m or km."
    )


class Running(Settings):
    """How a method is executed."""

    classes: int | None = Field(
        default=None, ge=2, le=64, description="The number of classes, with links alone."
    )
    memory: int = Field(
        default=800,
        ge=100,
        description="Megabytes that one job may use for an image. A larger image is tiled.",
    )
    tile: int | None = Field(
        default=None,
        ge=128,
        description="Tile every image longer than this, at this side, whatever `memory` says.",
    )


class Writing(Settings):
    """Which files a run writes beside the labels."""

    polygons: bool = Field(default=True, description="Write each image's regions as GeoJSON.")
    probabilities: bool = Field(
        default=True, description="Write class probabilities, for the methods with labels."
    )


GENERAL: tuple[type[Settings], ...] = (Reading, Running, Writing)


@dataclass(frozen=True)
class Recipe:
    """A method with a value for every setting."""

    method: Method
    stages: Mapping[str, Settings]
    reading: Reading
    running: Running
    writing: Writing

    def values(self) -> dict[str, Any]:
        """Every setting under the name that users give it."""
        groups = (*self.stages.values(), self.reading, self.running, self.writing)
        return {name: value for group in groups for name, value in group.model_dump(mode="json").items()}

    def taught_values(self) -> dict[str, Any]:
        """The settings that a model carries: those of its stages, and its bands."""
        general = {name for group in GENERAL for name in group.model_fields} - {"bands"}
        return {name: value for name, value in self.values().items() if name not in general}

    def applied_with(self, given: Mapping[str, Any], beside: Sequence[str] = ()) -> "Recipe":
        """A taught model's recipe for other images. ``given`` may not change how the model was taught.

        It may hold settings of the methods ``beside``, which are run too.
        """
        recipe = resolve([self.method.name, *beside], {**self.taught_values(), **given})[0]
        for name, settings in recipe.stages.items():
            for key, value in settings:
                if value != (taught := getattr(self.stages[name], key)):
                    raise InputError(
                        f"The model was taught with {key}={taught}. Teach a new one to change that."
                    )
        return recipe


def setting_names(method: Method) -> set[str]:
    groups = (*GENERAL, *(stage.settings for stage in method.stages))
    return {name for group in groups for name in group.model_fields}


def _check_name(key: str, methods: Sequence[Method]) -> None:
    owner, _, name = key.rpartition(".")
    valid = set().union(*map(setting_names, [get_method(owner)] if owner else methods))
    if name in valid:
        return
    if owners := [method.name for method in all_methods().values() if name in setting_names(method)]:
        used = owner or ", ".join(method.name for method in methods)
        raise InputError(f"The setting '{name}' belongs to {' and '.join(owners)}, not to {used}.")
    raise unknown("setting", name, sorted(valid))


def _fill(group: type[Group], given: Mapping[str, Any]) -> Group:
    try:
        return group(**{name: value for name, value in given.items() if name in group.model_fields})
    except ValidationError as error:
        first = error.errors()[0]
        subject = (
            f"The setting {first['loc'][0]}={given[str(first['loc'][0])]}" if first["loc"] else "A setting"
        )
        raise InputError(f"{subject} is not valid. {first['msg'].removeprefix('Value error, ')}.") from None


def resolve(method_names: Sequence[str], given: Mapping[str, Any]) -> list[Recipe]:
    """A recipe for each method. ``name`` sets every method that has it; ``method.name`` sets one."""
    methods = [get_method(name) for name in method_names]
    for key in given:
        _check_name(key, methods)
    recipes = []
    for method in methods:
        prefix = f"{method.name}."
        own = {**given, **{key.removeprefix(prefix): given[key] for key in given if key.startswith(prefix)}}
        stages = {stage.name: _fill(stage.settings, own) for stage in method.stages}
        recipes.append(Recipe(method, stages, _fill(Reading, own), _fill(Running, own), _fill(Writing, own)))
    return recipes
