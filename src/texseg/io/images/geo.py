"""Where an image lies on a map, as GDAL reads it from GeoTIFF tags, world files and ``.aux.xml``."""

from dataclasses import replace
from math import hypot, isclose
from pathlib import Path

import numpy as np
import rasterio
from rasterio import Affine, warp
from rasterio.crs import CRS

from texseg.io.images.grids import Grid
from texseg.io.images.source import Source
from texseg.raster import METRES

EARTH_CENTRED = "EPSG:4978"  # x, y and z in metres
EVEN_AREA = 0.01  # areas within this share of one another count as one
MERCATORS = ("merc", "webmerc")  # whose metres are ground metres only at the equator


def _on_the_ground(transform: Affine, crs: CRS, shape: tuple[int, int]) -> np.ndarray:
    """Rows of a pixel's height, width and area in metres, at the centre and then at the four corners."""
    height, width = shape
    places = np.array(
        [(width / 2, height / 2), (0, 0), (width - 1, 0), (0, height - 1), (width - 1, height - 1)]
    )
    columns, rows = (places + np.array([[(0, 0)], [(0, 1)], [(1, 0)]])).reshape(-1, 2).T
    x, y = transform * (columns, rows)
    points = np.transpose(warp.transform(crs, EARTH_CENTRED, x, y, np.zeros(len(x)))).reshape(3, -1, 3)
    down, across = points[1:] - points[0]
    return np.linalg.norm([down, across, np.cross(down, across)], axis=2).T


def _pixel(transform: Affine, crs: CRS | None, shape: tuple[int, int]) -> Grid:
    """Degrees and Mercator metres give a size only where it is the same all over the image."""
    if not crs:
        return Grid()
    size, area = (
        (hypot(transform.b, transform.e), hypot(transform.a, transform.d)),
        abs(transform.determinant),
    )
    metres = crs.units_factor[1]
    if crs.is_geographic or crs.to_dict().get("proj") in MERCATORS:
        try:
            ground = _on_the_ground(transform, crs, shape)
        except (
            Exception
        ):  # GDAL's errors have no public class; this one means that the image is off the globe
            return Grid()
        height, width, central = ground[0].tolist()
        if crs.is_geographic or not isclose(central, area * metres**2, rel_tol=EVEN_AREA):
            even = np.allclose(ground[:, 2], central, rtol=EVEN_AREA, atol=0)
            return Grid((height, width), "m", central) if even and central > 0 else Grid()
    for unit, length in METRES.items():
        if isclose(metres, length, rel_tol=1e-5):  # the US survey foot is two millionths longer than the foot
            return Grid(size, unit, area)
    return Grid((size[0] * metres, size[1] * metres), "m", area * metres**2)


def georeferenced(source: Source, path: Path) -> Source:
    """GDAL ignores an orientation tag, so an image on a map stays as it is stored."""
    # Without the option, GDAL lists the folder for each image that it opens.
    with rasterio.Env(GDAL_DISABLE_READDIR_ON_OPEN="TRUE"), rasterio.open(path.absolute()) as dataset:
        transform, crs, shape = dataset.transform, dataset.crs, dataset.shape
        if source.nodata is None and source.alpha is None and source.palette is None:
            source = replace(source, nodata=dataset.nodata)
    if (transform.is_identity and not crs) or transform.is_degenerate:
        return source
    pixel = Grid() if transform.is_identity else _pixel(transform, crs, shape)
    grid = replace(
        pixel if crs else source.grid, transform=tuple(transform)[:6], crs=crs.to_wkt() if crs else None
    )
    return replace(source, grid=grid, orientation=1)
