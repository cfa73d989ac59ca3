import numpy as np
import pytest
import xarray
import zarr

from texseg.io.stores import Store, new_store

ARRAYS = {
    "labels": np.arange(600 * 520, dtype=np.uint16).reshape(600, 520),
    "valid": np.zeros((600, 520), bool),
    "weights": np.array([[0, np.nan, 2.5]], np.float32),
    "counts": np.array([-1, 2**40]),
    "names": np.array(["µ", "a longer one"]),
    "nothing": np.empty((0, 2)),
}
DIMS = {"labels": ("y", "x"), "valid": ("y", "x")}


@pytest.fixture
def path(tmp_path):
    with new_store(tmp_path / "own.zarr") as writer:
        writer.add("top", ARRAYS | {"scalar": np.float32(0.5)}, DIMS)
        writer.add("inner", ARRAYS, DIMS, "group")
        writer.attributes["note"] = ["µ", 1]
    return tmp_path / "own.zarr"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("group", [None, "group"])
@pytest.mark.parametrize("consolidated", [True, False])
def test_xarray_reads_every_kind_of_array(path, group, consolidated):
    dataset = xarray.open_zarr(path, group=group, consolidated=consolidated, chunks=None)
    assert set(dataset) == set(ARRAYS)
    assert dataset["labels"].dims == ("y", "x")
    for name, values in ARRAYS.items():
        np.testing.assert_array_equal(dataset[name].values.astype(values.dtype), values)


def test_a_section_comes_back_with_its_types(path):
    section = Store(path).section("top")
    for name, values in (ARRAYS | {"scalar": np.array(0.5, np.float32)}).items():
        np.testing.assert_array_equal(section[name], values, strict=True)


@pytest.mark.filterwarnings("ignore:Consolidated metadata")
def test_the_metadata_is_what_zarr_itself_consolidates(path):
    ours = zarr.open_consolidated(path).metadata
    assert ours.attributes["note"] == ["µ", 1]
    assert zarr.consolidate_metadata(path).metadata == ours
