"""The size of a pixel, and where an image lies on a map."""

from dataclasses import dataclass, replace
from math import isfinite

from texseg.errors import InputError
from texseg.raster import METRES

# Units that are kept as they are, with the spellings of ImageJ, OME, NGFF and people.
SPELLINGS = {
    "nm": ("nanometer", "nanometre"),
    "µm": ("um", "\N{GREEK SMALL LETTER MU}m", "\\u00b5m", "micron", "micrometer", "micrometre"),
    "mm": ("millimeter", "millimetre"),
    "cm": ("centimeter", "centimetre"),
    "m": ("meter", "metre"),
    "km": ("kilometer", "kilometre"),
    "ft": ("foot", "feet"),
}
UNITS = {spelling: (unit, 1.0) for unit, others in SPELLINGS.items() for spelling in (unit, *others)}
UNITS |= dict.fromkeys(("å", "\\u00c5", "angstrom"), ("nm", 0.1))
UNITS |= dict.fromkeys(("pm", "picometer"), ("nm", 0.001))
UNITS |= dict.fromkeys(("in", "inch", "inches"), ("mm", 25.4))


@dataclass(frozen=True)
class Grid:
    """The fields of `ImageInfo` with the same names."""

    pixel_size: tuple[float, float] | None = None
    unit: str | None = None
    pixel_area: float | None = None
    transform: tuple[float, ...] | None = None
    crs: str | None = None

    def coarser(self, down: float, across: float) -> "Grid":
        """The grid of pixels that are ``down`` times as high and ``across`` times as wide."""
        size, area, transform = self.pixel_size, self.pixel_area, self.transform
        factors = (across, down, 1) * 2
        return replace(
            self,
            pixel_size=size and (size[0] * down, size[1] * across),
            pixel_area=area and area * down * across,
            transform=transform and tuple(a * b for a, b in zip(transform, factors, strict=True)),
        )


def _known(unit: str | None) -> tuple[str, float] | None:
    spelling = (unit or "").strip().lower()
    return UNITS.get(spelling) or UNITS.get(spelling.removesuffix("s"))


def calibrated(height: float, width: float, unit: str | None, width_unit: str | None = None) -> Grid:
    """Pixels of this size, or an empty grid if it is not a length, as with the unit "pixel"."""
    down, across = _known(unit), _known(width_unit or unit)
    if not down or not across or not (height > 0 and width > 0 and isfinite(height * width)):
        return Grid()
    height, width = height * down[1] * (METRES[down[0]] / METRES[across[0]]), width * across[1]
    return Grid((height, width), across[0], height * width)


def with_pixel_size(grid: Grid, size: tuple[float, ...], unit: str) -> Grid:
    """The grid with a user's side, or width and height, in place of the file's."""
    given = calibrated(size[-1], size[0], unit)
    if not given.unit:
        raise InputError(
            f"pixel_size={','.join(map(str, size))} with pixel_unit={unit} is not a length. "
            f"Give a finite size in one of {', '.join(SPELLINGS)}."
        )
    return replace(given, transform=grid.transform, crs=grid.crs)
