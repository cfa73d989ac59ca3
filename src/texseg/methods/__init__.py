"""The methods. Each module here defines ``METHOD`` and imports nothing heavier than pydantic."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from texseg.declaration import Method
from texseg.errors import unknown


@cache
def all_methods() -> dict[str, Method]:
    declared = (import_module(f"{__name__}.{module.name}").METHOD for module in iter_modules(__path__))
    return {method.name: method for method in declared}


def get_method(name: str) -> Method:
    if name not in all_methods():
        raise unknown("method", name, all_methods())
    return all_methods()[name]


def default_method(*, labelled: bool) -> str:
    return "guided" if labelled else "hierarchy"
