"""From map coordinates to the pixels of a georeferenced image."""

import numpy as np

from texseg.raster import ImageInfo

LONGITUDE_LATITUDE = "OGC:CRS84"  # what GeoJSON is in, unless it says otherwise


def to_pixels(xy: np.ndarray, info: ImageInfo, crs: str | None = None) -> np.ndarray:
    """Points in ``crs``, or in the image's own, on its grid. What cannot be projected is not finite."""
    assert info.transform
    if crs and info.crs:
        import rasterio
        from rasterio.warp import transform

        try:
            with rasterio.Env():
                xy = np.transpose(transform(crs, info.crs, xy[:, 0], xy[:, 1]))
        except Exception:  # GDAL's errors share no public base class
            return np.full(xy.shape, np.nan)
    matrix = np.reshape(info.transform, (2, 3))
    with np.errstate(invalid="ignore"):
        return (xy - matrix[:, 2]) @ np.linalg.inv(matrix[:, :2]).T


def could_be_degrees(xy: np.ndarray) -> bool:
    return bool((abs(xy) <= (180, 90)).all())


def meets(xy: np.ndarray, info: ImageInfo) -> bool:
    """Whether the box around these pixel coordinates overlaps the image."""
    return bool(np.isfinite(xy).all() and ((xy.min(0) <= info.shape[::-1]) & (xy.max(0) >= 0)).all())


def from_map(xy: np.ndarray, info: ImageInfo) -> np.ndarray | None:
    """Points in the image's system or in degrees, whichever meets the image; None if neither does."""
    for crs in (None, LONGITUDE_LATITUDE) if info.crs and could_be_degrees(xy) else (None,):
        pixels = to_pixels(xy, info, crs)
        if meets(pixels, info):
            return pixels
    return None
