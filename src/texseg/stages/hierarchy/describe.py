"""Colour and texture of the image at its working size, under a metric learned from the image itself."""

import cv2
import numpy as np

from texseg.algorithms.colour import lab_planes
from texseg.algorithms.texture_cues import describe_textures, resized, three_channels, working_size
from texseg.declaration import Settings
from texseg.scene import Arrays, State, View

DIMS = {
    "lab": ("working_y", "working_x", "channel"),
    "valid": ("working_y", "working_x"),
    "slow": ("cell_y", "cell_x", "slow_feature"),
    "energies": ("cell_y", "cell_x", "gabor"),
    "cues": ("cell_y", "cell_x", "cue"),
}


def apply(view: View, state: State, settings: Settings) -> Arrays:
    size = working_size(view.shape)
    pixels, valid = view.pixels, view.valid
    if size != view.shape:
        pixels = np.dstack([resized(pixels[..., band], size) for band in range(pixels.shape[2])]).clip(0, 1)
        valid = cv2.resize(valid.astype(np.float32), size[::-1], interpolation=cv2.INTER_AREA) > 0
    planes = lab_planes(pixels)
    return {"lab": three_channels(planes, valid), "valid": valid, **describe_textures(planes, valid)}
