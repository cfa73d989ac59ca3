"""Planes of stacks, and levels of pyramids."""

import numpy as np
import pytest
import tifffile
import zarr
from pictures import noise, opened, pixels_of, write_ome_zarr
from PIL import Image

from texseg import InputError
from texseg.io.listing import source_files

STACK = noise(2, 5, 3, 20, 30)  # t, z, channel, y, x
NAMED = {"photometric": "minisblack", "metadata": {"axes": "TZCYX"}}
STACKS = {
    "ome": lambda path: tifffile.imwrite(path, STACK, ome=True, compression="zlib", **NAMED),
    "imagej": lambda path: tifffile.imwrite(path, STACK, imagej=True, **NAMED),
    "imagej with one header": lambda path: tifffile.imwrite(path, STACK, imagej=True, truncate=True, **NAMED),
    "ome rgb": lambda path: tifffile.imwrite(
        path, np.moveaxis(STACK, 2, 4), ome=True, metadata={"axes": "TZYXS"}
    ),
    "zarr": lambda path: write_ome_zarr(path, [STACK.swapaxes(1, 2)], "tczyx"),
}


@pytest.mark.parametrize("form", STACKS)
def test_a_stack_names_its_axis_until_a_plane_is_picked(tmp_path, form):
    path = tmp_path / "a"
    STACKS[form](path)
    with pytest.raises(InputError, match=r"2 time points.*--set t=N"):
        opened(path, z=0)
    with pytest.raises(InputError, match=r"5 planes on its Z axis.*--set z=N"):
        opened(path, t=0)
    with pytest.raises(InputError, match="no z=5"):
        opened(path, t=0, z=5)
    np.testing.assert_array_equal(pixels_of(path, t=1, z=3), np.moveaxis(STACK[1, 3], 0, 2))


@pytest.mark.parametrize("writer", ["pillow", "tifffile"])
def test_unnamed_pages_are_planes_or_bands_as_the_user_says(tmp_path, writer):
    path, pages = tmp_path / "a.tif", STACK[0, :, 0]
    if writer == "pillow":
        Image.fromarray(pages[0]).save(path, save_all=True, append_images=map(Image.fromarray, pages[1:]))
    else:
        tifffile.imwrite(path, pages)
    with pytest.raises(InputError, match=r"5 planes.*z=N.*bands="):
        opened(path)
    np.testing.assert_array_equal(pixels_of(path, z=2)[..., 0], pages[2])
    np.testing.assert_array_equal(pixels_of(path, t=2)[..., 0], pages[2])
    np.testing.assert_array_equal(pixels_of(path, bands="5,1"), np.dstack([pages[4], pages[0]]))


def test_a_preview_is_passed_over_and_a_second_image_is_not(tmp_path):
    path, image = tmp_path / "a.tif", STACK[0, 0, 0]
    tifffile.imwrite(path, image[:5, :6])
    tifffile.imwrite(path, image, append=True)
    np.testing.assert_array_equal(pixels_of(path)[..., 0], image)
    tifffile.imwrite(path, image[1:], append=True)
    with pytest.raises(InputError, match="2 separate images"):
        opened(path)
    assert opened(path, z=1).info.shape == (19, 30)


def test_a_level_of_an_ome_pyramid_has_all_channels(tmp_path):
    channels = noise(2, 64, 96)
    with tifffile.TiffWriter(tmp_path / "a.ome.tif") as writer:
        writer.write(channels, subifds=1, tile=(16, 16), metadata={"axes": "CYX"})
        writer.write(channels[:, ::2, ::2], subfiletype=1, tile=(16, 16))
    level = pixels_of(tmp_path / "a.ome.tif", pyramid_level=1)
    np.testing.assert_array_equal(level, np.dstack(list(channels[:, ::2, ::2])))


def test_an_ome_tiff_may_keep_a_channel_in_another_file(tmp_path):
    planes = "".join(
        f'<TiffData FirstC="{c}" IFD="0" PlaneCount="1"><UUID FileName="{c}.ome.tif">u{c}</UUID></TiffData>'
        for c in (0, 1)
    )
    for c in (0, 1):
        xml = (
            f'<OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06" UUID="u{c}">'
            '<Image ID="Image:0"><Pixels DimensionOrder="XYCZT" Type="uint8" SizeX="30" SizeY="20" '
            f'SizeC="2" SizeZ="1" SizeT="1">{planes}</Pixels></Image></OME>'
        )
        tifffile.imwrite(tmp_path / f"{c}.ome.tif", STACK[0, 0, c], description=xml, metadata=None)
    first, second = tmp_path / "0.ome.tif", tmp_path / "1.ome.tif"
    np.testing.assert_array_equal(pixels_of(first), np.dstack(list(STACK[0, 0, :2])))
    assert source_files(first) == [first, second]
    second.unlink()
    with pytest.raises(InputError, match="lacks planes"):
        opened(first)


def test_a_description_left_by_an_earlier_program_is_ignored(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", STACK[0, 0, 0], description='{"shape": [99, 77]}', metadata=None)
    np.testing.assert_array_equal(pixels_of(tmp_path / "a.tif")[..., 0], STACK[0, 0, 0])


def test_the_layout_of_bioformats2raw_and_a_bare_zarr_array_are_read(tmp_path):
    image = STACK[0, 0, 0]
    zarr.open_group(tmp_path / "a.zarr", mode="w", zarr_format=2).attrs["bioformats2raw.layout"] = 3
    write_ome_zarr(tmp_path / "a.zarr/0", [image], "yx", "0.4")
    zarr.create_array(tmp_path / "b.zarr", data=image)
    for name in ("a.zarr", "b.zarr"):
        np.testing.assert_array_equal(pixels_of(tmp_path / name)[..., 0], image)
    write_ome_zarr(tmp_path / "a.zarr/1", [image], "yx", "0.4")
    with pytest.raises(InputError, match="several images"):
        opened(tmp_path / "a.zarr")


@pytest.mark.parametrize(("axes", "count"), [("YXC", 2), ("YXC", 4), ("YXC", 5), ("CYX", 4), ("XYC", 3)])
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_the_axes_that_an_array_was_saved_with_decide(tmp_path, axes, count):
    image = noise(20, 30, count, top=4)
    saved = image.transpose(["YXC".index(axis) for axis in axes])
    tifffile.imwrite(tmp_path / "a.tif", saved, metadata={"axes": axes})
    np.testing.assert_array_equal(pixels_of(tmp_path / "a.tif"), image)


def test_a_stack_of_three_that_was_saved_like_rgb_is_a_stack(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", STACK[0, 0], photometric="rgb", metadata={"axes": "ZYX"})
    with pytest.raises(InputError, match="3 planes on its Z axis"):
        opened(tmp_path / "a.tif")
    np.testing.assert_array_equal(pixels_of(tmp_path / "a.tif", z=1)[..., 0], STACK[0, 0, 1])
