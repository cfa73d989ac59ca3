"""The colour of each class id, the same in every output."""

from colorsys import hls_to_rgb

# Okabe and Ito's set, then hues from Paul Tol's schemes. Both stay distinct under colour blindness.
SAFE_COLOURS = (
    "#e69f00",
    "#0072b2",
    "#009e73",
    "#cc79a7",
    "#f0e442",
    "#56b4e9",
    "#d55e00",
    "#332288",
    "#882255",
    "#bbbbbb",
    "#117733",
    "#aaf0d1",
)
SPREAD = (0.8191725, 0.6710436, 0.5497005)  # steps of a low-discrepancy sequence in three dimensions


def colour_of(class_id: int) -> str:
    """``#rrggbb`` for an id from 1. Past the safe set, successive ids differ in both hue and lightness."""
    if 1 <= class_id <= len(SAFE_COLOURS):
        return SAFE_COLOURS[class_id - 1]
    hue, saturation, lightness = (class_id * step % 1 for step in SPREAD)
    channels = hls_to_rgb(hue, 0.3 + 0.5 * lightness, 0.45 + 0.45 * saturation)
    return "#" + "".join(f"{round(255 * channel):02x}" for channel in channels)
