"""What a run is asked to do: the one model behind the command line and ``config.yaml``."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, ValidationError

from texseg.declaration import Settings
from texseg.errors import InputError, unknown
from texseg.methods import all_methods
from texseg.settings import listed, setting_names


class RunConfig(Settings):
    images: Path | None = Field(
        default=None, description="A file, a folder or a sample sheet. The example if unset."
    )
    labels: Path | None = Field(
        default=None, description="A label file, or a folder of them named as the images."
    )
    truth: Path | None = Field(
        default=None, description="True label images or BSDS `.mat` files, to score against."
    )
    mask: Path | None = Field(
        default=None, description="A mask, or a folder of them; nonzero where pixels count."
    )
    method: Annotated[tuple[str, ...], BeforeValidator(listed)] = Field(
        default=(), description="One or more. `guided` with labels and `hierarchy` without, if unset."
    )
    pool: bool = Field(
        default=False, description="Teach one model on the images with labels, and apply it to all."
    )
    model: Path | None = Field(default=None, description="A saved model to apply.")
    out: Path = Field(default=Path("results"), description="The folder that takes everything the run writes.")
    settings: dict[str, Any] = Field(default={}, description="Values of the settings, by name.")
    study: dict[str, Any] | None = Field(
        default=None, description="Set by `texseg study`, to run an experiment."
    )

    def absolute(self) -> "RunConfig":
        paths = {name: value.expanduser().absolute() for name, value in self if isinstance(value, Path)}
        return self.model_copy(update=paths)


def parse_config(*layers: Mapping[str, Any]) -> RunConfig:
    """Later layers win. A setting may stand under ``settings`` or beside the other keys."""
    given: dict[str, Any] = {"settings": {}}
    names = set().union(*map(setting_names, all_methods().values()))
    for key, value in ((str(key), value) for layer in layers for key, value in layer.items()):
        if key == "settings":
            if not isinstance(value or {}, Mapping):
                raise InputError("`settings` holds lines like `regions: 5`, indented under it.")
            given["settings"] |= {str(name): own for name, own in (value or {}).items()}
        elif key.rpartition(".")[2] in names:
            given["settings"][key] = value
        elif key not in RunConfig.model_fields:
            raise unknown("setting", key, sorted(names | set(RunConfig.model_fields)))
        elif value not in (None, ""):
            is_number = isinstance(value, int) and not isinstance(value, bool)
            given[key] = str(value) if is_number else value  # YAML reads a folder named 2024 as a number
    try:
        config = RunConfig(**given)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{first['loc'][0]}: {first['input']} is not valid. {first['msg']}.") from None
    if config.pool and config.model:
        raise InputError("--pool teaches a model and --model applies one. Give only one of them.")
    if not config.images and (config.labels or config.truth or config.mask or config.model):
        raise InputError("`images` is not set. Give a file, a folder or a sample sheet.")
    return config


def read_config_file(path: Path) -> dict[str, Any]:
    import yaml

    try:
        content = yaml.safe_load(path.read_bytes()) or {}
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(content, dict):
        raise InputError(f"{path} must hold lines like `regions: 5`, with a space after the colon.")
    return content
