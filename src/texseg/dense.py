"""Haralick's features at every pixel, for use outside a segmentation."""

from collections.abc import Sequence
from numbers import Integral

import cv2
import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from texseg.algorithms.haralick import LARGEST_WINDOW, NAMES, NEIGHBOURS, band_pairs, haralick_maps, pair_name
from texseg.errors import InputError
from texseg.io.images.stacks import bands_come_first
from texseg.limits import MAX_BANDS


def haralick(
    image: ArrayLike,
    *,
    window: int = 23,
    levels: int = 256,
    mcc: bool = True,
    offsets: Sequence[tuple[int, int]] = NEIGHBOURS,
) -> xr.DataArray:
    """Haralick's features of the window around each pixel, as float32 (feature, y, x).

    ``image`` is (y, x) or (y, x, band). Its range is cut into ``levels`` equal steps. A grey image gives 14
    features, or 13 without the maximal correlation coefficient ``mcc``. RGB gives those for each of six
    matrices, named as in ``RR_contrast`` and ``RG_contrast``.

    One matrix counts the pairs of pixels at all the ``offsets`` (rows down, columns right), each in both
    directions. The image is mirrored at its edges. A window that holds NaN or a masked pixel gives NaN.
    Haralick, Shanmugam and Dinstein 1973, doi:10.1109/TSMC.1973.4309314.

    >>> stripes = np.tile([0, 1], (8, 4))
    >>> float(haralick(stripes, window=3, levels=2, offsets=[(0, 1)]).sel(feature="contrast")[4, 4])
    1.0
    """
    _check_settings(window, levels, offsets)
    planes, missing = _quantised_planes(image, levels)
    wanted = [(pair, name) for pair in band_pairs(len(planes)) for name in (NAMES if mcc else NAMES[:-1])]
    maps = haralick_maps(planes, wanted, levels=int(levels), window=int(window), offsets=offsets)
    if missing.any():
        maps[:, cv2.dilate(missing.astype(np.uint8), np.ones((window, window), np.uint8)) > 0] = np.nan
    names = [pair_name(pair, len(planes)) + name for pair, name in wanted]
    return xr.DataArray(
        maps, {"feature": names}, ("feature", "y", "x"), "haralick", {"window": window, "levels": levels}
    )


def _check_settings(window: int, levels: int, offsets: Sequence[tuple[int, int]]) -> None:
    if not isinstance(window, Integral) or window % 2 == 0 or not 3 <= window <= LARGEST_WINDOW:
        raise InputError(f"window={window!r} is not valid. Give an odd number from 3 to {LARGEST_WINDOW}.")
    if not isinstance(levels, Integral) or not 2 <= levels <= 256:
        raise InputError(f"levels={levels!r} is not valid. Give a whole number from 2 to 256.")
    steps = np.asarray(offsets)
    shaped = steps.dtype.kind in "iu" and steps.shape[1:] == (2,) and 1 <= len(steps) <= len(NEIGHBOURS)
    if not shaped or abs(steps).max() >= window or not steps.any(axis=1).all():
        raise InputError(
            f"offsets={offsets!r} is not valid. Give up to {len(NEIGHBOURS)} steps of (rows, columns) "
            "that are shorter than the window, as in [(0, 1), (2, 2)]."
        )


def _quantised_planes(image: ArrayLike, levels: int) -> tuple[np.ndarray, np.ndarray]:
    """The levels (band, y, x) as uint8, and the pixels (y, x) that have no value."""
    pixels = np.asarray(image)
    if pixels.dtype.kind not in "biuf":
        raise InputError(f"An image is an array of real numbers, and this one holds {pixels.dtype}.")
    if pixels.ndim not in (2, 3) or not pixels.size or np.atleast_3d(pixels).shape[2] > MAX_BANDS:
        raise InputError(
            f"An image has shape (y, x) or (y, x, band), with up to {MAX_BANDS} bands, "
            f"and this one has {pixels.shape}."
        )
    if bands_come_first(pixels.shape):
        raise InputError(
            f"An image has its bands last, and this one has the shape {pixels.shape}. "
            "Pass np.moveaxis(image, 0, -1)."
        )
    values = np.moveaxis(np.atleast_3d(pixels), 2, 0).astype(np.float64, order="C")
    missing = np.asarray(~np.isfinite(values).all(axis=0))
    if isinstance(image, np.ma.MaskedArray):
        missing |= np.atleast_3d(np.ma.getmaskarray(image)).any(axis=2)
    if missing.any():
        values[:, missing] = 0 if missing.all() else values[:, ~missing].min()
    values -= values.min()
    span = values.max() or 1
    values *= levels  # before the division, so that whole numbers fall on the right side of a step
    values /= span
    return np.minimum(values, levels - 1, out=values).astype(np.uint8), missing
