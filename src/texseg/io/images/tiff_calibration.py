"""The size of a pixel, wherever the program that wrote a TIFF puts it."""

import re
from contextlib import suppress
from xml.etree import ElementTree

from tifffile import RESUNIT, TiffFile, TiffPage

from texseg.io.images.grids import Grid, calibrated

MILLIMETRES: dict[int, float] = {
    RESUNIT.INCH: 25.4,
    RESUNIT.CENTIMETER: 10,
    RESUNIT.MILLIMETER: 1,
    RESUNIT.MICROMETER: 0.001,
}
PRINT_DPI = (72, 75, 90, 96, 100, 120, 144, 150, 180, 200, 240, 300, 350, 360, 400, 600, 720, 1200, 2400)
FINEST_LAYOUT_DPI = 1200  # up to this, a figure in inches is a page layout, whatever the number


def _ome(xml: str, image: int) -> Grid:
    pixels = ElementTree.fromstring(xml).findall("{*}Image/{*}Pixels")[image].attrib
    down = "Y" if "PhysicalSizeY" in pixels else "X"
    height, width = (float(pixels.get(f"PhysicalSize{axis}", 0)) for axis in (down, "X"))
    return calibrated(height, width, *(pixels.get(f"PhysicalSize{axis}Unit", "µm") for axis in (down, "X")))


def _is_for_print(resolution: float, unit: int) -> bool:
    dpi = resolution * 25.4 / MILLIMETRES[unit]
    if unit == RESUNIT.INCH and dpi <= FINEST_LAYOUT_DPI:
        return True
    return (resolution == 1 and unit == RESUNIT.CENTIMETER) or any(
        abs(dpi / usual - 1) < 0.005 for usual in PRINT_DPI
    )


def _from_description(tiff: TiffFile, page: TiffPage, image: int) -> Grid:
    if tiff.is_ome:
        return _ome(tiff.ome_metadata or "", image)
    if tiff.is_svs and (found := re.search(r"\|\s*MPP\s*=\s*([\d.,]+)", page.description)):
        side = float(found[1].replace(",", "."))
        return calibrated(side, side, "µm")
    if imagej := tiff.imagej_metadata:
        across, down = page.resolution
        if imagej["unit"] == "inch" and _is_for_print(across, RESUNIT.INCH):  # ImageJ keeps a file's dpi
            return Grid()
        return calibrated(1 / down, 1 / across, imagej.get("yunit", imagej["unit"]), imagej["unit"])
    if fei := tiff.fei_metadata:
        return calibrated(fei["Scan"]["PixelHeight"] * 1e6, fei["Scan"]["PixelWidth"] * 1e6, "µm")
    if zeiss := tiff.sem_metadata:
        _, side, unit = zeiss["ap_image_pixel_size"]
        return calibrated(side, side, unit)
    return Grid()


def pixel_grid(tiff: TiffFile, page: TiffPage, image: int) -> Grid:
    """The grid of a full-size page, which belongs to the file's ``image``-th image."""
    with suppress(LookupError, ValueError, TypeError, ArithmeticError, ElementTree.ParseError):
        if (grid := _from_description(tiff, page, image)).unit:
            return grid
    unit, (across, down) = page.resolutionunit, page.resolution
    if unit not in MILLIMETRES or min(across, down) <= 0 or _is_for_print(across, unit):
        return Grid()
    micrometres = 1000 * MILLIMETRES[unit]
    return calibrated(micrometres / down, micrometres / across, "µm")
