"""The coordinate columns of a table, as checked pixels."""

import re
from dataclasses import dataclass

import numpy as np

from texseg.errors import InputError
from texseg.io.labels.maps import from_map
from texseg.io.labels.placing import inside, pixels_at, size_of, valid_at
from texseg.raster import Raster

SPACES = re.compile(r"(?<=\d)[\s'\u2019](?=\d{3}\b)")  # between groups of digits
GROUPED = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")  # three decimals, or a thousands separator
JUST_UNDER_HALF = 0.5 - 1e-6  # whole numbers are pixel centres, and 10.5 belongs to pixel 10


def _number(cell: str) -> float:
    """A number with a decimal point or comma; if it has both, the first separates thousands."""
    cell = SPACES.sub("", cell)
    if "," in cell and "." in cell:
        cell = cell.replace(min(",.", key=cell.index), "")
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return np.nan


@dataclass(frozen=True)
class Coordinates:
    """Points as a table gives them: pixels of the full-size image, or places on a map."""

    name: str
    rows: np.ndarray
    xy: np.ndarray
    doubtful: np.ndarray  # (n, 2): values that would be a thousand times larger if read as grouped digits
    on_map: bool = False  # the columns' names say so

    @classmethod
    def parse(cls, name: str, rows: np.ndarray, cells: list[str], delimiter: str = ",") -> "Coordinates":
        """``cells`` holds x and y in turn."""
        try:
            values, separators = np.array(cells, float), "." * (delimiter == ";")
        except ValueError:
            values, separators = np.array([_number(cell) for cell in cells]), ",."
        for index in np.flatnonzero(~np.isfinite(values))[:1]:
            found = f"is '{cells[index]}', not a number" if cells[index] else "is empty"
            raise InputError(
                f"{name}, row {rows[index // 2]}: {'xy'[index % 2]} {found}. Correct or remove the row."
            )
        doubtful = np.zeros(len(cells), bool)
        for separator in separators:  # one that parts decimals anywhere does so everywhere
            decimals = [
                i for i, cell in enumerate(cells) if separator in cell and not {",", "."} <= set(cell)
            ]
            doubtful[decimals] = all(GROUPED.fullmatch(cells[index]) for index in decimals)
        return cls(name, rows, values.reshape(-1, 2), doubtful.reshape(-1, 2))

    def error(self, index: int, problem: str) -> InputError:
        x, y = self.xy[index]
        return InputError(f"{self.name}, row {self.rows[index]}: x={x:.10g}, y={y:.10g} {problem}")

    def at_full_size(self, raster: Raster) -> np.ndarray:
        """The points in the convention of `texseg.io.labels.placing`, all on the image."""
        info = raster.info
        grouped = np.where(self.doubtful, 1000 * self.xy, self.xy)
        if self.doubtful.any() and inside(grouped / info.downsample, info).all():
            raise self.error(
                int(self.doubtful.any(axis=1).argmax()),
                "may be written with decimals or with a thousands separator. Save plain whole numbers.",
            )
        xy = self.xy + JUST_UNDER_HALF
        on_image = inside(self.xy.clip(0) / info.downsample, info) & (self.xy >= -0.5).all(axis=1)
        on_image &= (self.xy != np.multiply(info.shape[::-1], info.downsample)).all(axis=1)
        if self.on_map and not info.transform:
            raise InputError(
                f"{self.name} is in map coordinates and {raster.name} is not georeferenced. "
                "Give pixels in columns named x and y."
            )
        on_image &= not self.on_map
        # Longitudes and latitudes can pass for pixels, but then they nearly all fall on the same one.
        if info.transform and len(xy) and (not on_image.any() or np.ptp(xy, axis=0).max() < 2):
            mapped = from_map(self.xy, info)
            if mapped is not None and (self.xy % 1).any() | ~on_image.any():
                xy, on_image = mapped * info.downsample, inside(mapped, info)
        if not on_image.all():
            raise self.error(
                int(on_image.argmin()),
                f"is outside {size_of(raster)}. x is the column and y the row, both counted from 0.",
            )
        return xy.clip(0)

    def pixels(self, full_size: np.ndarray, raster: Raster) -> tuple[np.ndarray, np.ndarray]:
        """Rows and columns of what `at_full_size` returned, none of them masked."""
        y, x = pixels_at(full_size / raster.info.downsample, raster.info)
        if not (valid := valid_at(raster, y, x)).all():
            raise self.error(
                int(valid.argmin()), f"is on a masked or nodata pixel of {raster.name}. Move or remove it."
            )
        return y, x
