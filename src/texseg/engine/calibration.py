"""From stored pixel values to the 0..1 that stages see."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from texseg.errors import InputError

TRIMMED_SHARE = 0.0005  # of each end of the range: hot pixels and glints must not set the scale
SAMPLED_PIXELS = 65_536  # a view; enough to place the trimmed ends to within a grey level
STEPS = 8192  # rounding to this grid hides float error, so one picture in any type gives the same pixels

Patch = tuple[np.ndarray, np.ndarray | None]  # as `Raster.read` returns


def to_unit(values: np.ndarray) -> np.ndarray:
    """Integers as shares of their type's largest value, so that 8-bit times 257 equals 8-bit."""
    if values.dtype.kind in "iu":
        return values / np.iinfo(values.dtype).max
    return values.astype(np.float64)


def is_grey(pixels: np.ndarray, valid: np.ndarray | None) -> bool:
    """Whether this is one band, or grey saved as RGB."""
    if pixels.shape[2] != 3:
        return pixels.shape[2] == 1
    for rows in (slice(None, None, 32), slice(None)):  # colour nearly always shows in the quick look
        part = pixels[rows]
        differs = (part[..., 0] != part[..., 1]) | (part[..., 0] != part[..., 2])
        if (differs if valid is None else differs & valid[rows]).any():
            return False
    return True


def _sample(pixels: np.ndarray, valid: np.ndarray | None) -> np.ndarray:
    flat = pixels.reshape(-1, pixels.shape[2]) if valid is None or valid.all() else pixels[valid]
    return flat[:: len(flat) // SAMPLED_PIXELS | 1]  # an odd step misses no column parity


def _trimmed_range(values: np.ndarray) -> np.ndarray:
    values = np.sort(values, axis=None, kind="stable" if values.itemsize == 1 else None)  # by radix
    trimmed = min(max(4, int(TRIMMED_SHARE * len(values))), len(values) // 16)
    low, high = values[trimmed], values[-1 - trimmed]
    return to_unit(np.array([low, high] if high > low else [values[0], values[-1]]))


@dataclass(frozen=True)
class Calibration:
    """The values, in `to_unit` terms, that become 0 and 1 in each band."""

    low: np.ndarray
    high: np.ndarray

    @classmethod
    def fit(cls, patches: Sequence[Patch], names: Sequence[str], *, headroom: bool = False) -> "Calibration":
        """RGB shares one range, which keeps its hues. Other bands each get their own.

        ``headroom`` widens the range for other images, which may be darker or brighter than these.
        """
        grey = all(is_grey(*patch) for patch in patches)
        for (pixels, _), name in zip(patches, names, strict=True):
            if not grey and pixels.shape[2] != patches[0][0].shape[2]:
                raise InputError(
                    f"{name} has {pixels.shape[2]} band(s) and {names[0]} has {patches[0][0].shape[2]}. "
                    "Images that teach one model need the same bands."
                )
        samples = [_sample(pixels[..., :1] if grey else pixels, valid) for pixels, valid in patches]
        values = samples[0] if len(samples) == 1 else np.concatenate([to_unit(own) for own in samples])
        if not len(values):
            raise InputError("Every pixel is masked or nodata, so there is nothing to segment.")
        rgb = values.shape[1] == 3
        ranges = [_trimmed_range(values)] * 3 if rgb else [_trimmed_range(band) for band in values.T]
        low, high = np.array(ranges).T
        if headroom:
            bounded = all(pixels.dtype.kind in "iu" for pixels, _ in patches)
            floor, ceiling = np.where(low >= 0, 0, -1 if bounded else -np.inf), 1 if bounded else np.inf
            low, high = np.maximum(2 * low - high, floor), np.minimum(2 * high - low, ceiling)
        return cls(low, np.where(high > low, high, low + 1))

    @property
    def bands(self) -> int:
        return len(self.low)

    def _stretch(self, values: np.ndarray, band: int) -> np.ndarray:
        stretched = (np.nan_to_num(to_unit(values)) - self.low[band]) / (self.high[band] - self.low[band])
        return (np.rint(stretched.clip(0, 1) * STEPS) / STEPS).astype(np.float32)

    @cached_property
    def _table(self) -> np.ndarray:
        levels = np.arange(256, dtype=np.uint8)
        return np.stack([self._stretch(levels, band) for band in range(self.bands)], axis=-1)[None]

    def apply(self, pixels: np.ndarray, valid: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        """The ``pixels`` and ``valid`` of a `View`. Nothing under the mask has any effect on them."""
        import cv2

        pixels = np.ascontiguousarray(pixels[..., : self.bands])
        if pixels.dtype == np.uint8 and self.bands <= 4:
            scaled = cv2.LUT(pixels, self._table).reshape(pixels.shape)
        else:
            scaled = np.empty(pixels.shape, np.float32)
            with np.errstate(over="ignore"):
                for band in range(self.bands):
                    scaled[..., band] = self._stretch(pixels[..., band], band)
        if valid is not None and not valid.all():
            _mirror_into_mask(scaled, valid)
        return scaled, np.ones(pixels.shape[:2], bool) if valid is None else valid


def _mirror_into_mask(pixels: np.ndarray, valid: np.ndarray) -> None:
    """Reflect texture across the mask's edge, as filters do at the image's edge."""
    from scipy.ndimage import distance_transform_edt

    if not valid.any():
        pixels[:] = 0
        return
    holes = ~valid
    nearest = distance_transform_edt(holes, return_distances=False, return_indices=True)[:, holes]
    mirrored = (2 * nearest - np.array(holes.nonzero())).clip(0, np.array(valid.shape)[:, None] - 1)
    pixels[holes] = pixels[tuple(np.where(valid[tuple(mirrored)], mirrored, nearest))]
