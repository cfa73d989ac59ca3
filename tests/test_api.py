import doctest
import json
import subprocess
import sys

import numpy as np
import pytest
from scenes import clicks, two_textures

import texseg
import texseg.api
from texseg.methods import all_methods

TAUGHT = ["guided", "cfs-sc"]
every_method = pytest.mark.parametrize("method", list(all_methods()))
pytestmark = pytest.mark.filterwarnings("error")


def segment(image, method, rows=None, **settings):
    labels = rows or clicks(image.shape) if method in TAUGHT else None
    return texseg.segment(image, labels, method, **settings)


def test_the_example_in_the_docstring():
    assert doctest.testmod(texseg.api) == (0, 2)


def test_importing_the_package_loads_no_science_stack():
    code = "import sys, texseg.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.split()
    assert "texseg" in loaded
    assert not {"numpy", "pydantic", "snakemake"} & set(loaded)


@every_method
def test_flat_blocks_give_the_same_labels_on_every_run_and_thread_count(method):
    colours = np.array([[200, 30, 30], [30, 200, 30], [30, 30, 200], [220, 220, 40]], np.uint8)
    blocks = np.kron([[0, 1], [2, 3]], np.ones((80, 80), int))
    rows = [(40, 40, 1), (120, 40, 2), (40, 120, 3), (120, 120, 4)]
    first, *others = (segment(colours[blocks], method, rows, threads=1 + run % 2) for run in range(10))
    assert all(np.array_equal(first, other) for other in others)
    assert len({first[y, x] for x, y, _ in rows}) == 4


@every_method
def test_how_a_picture_was_saved_changes_nothing(method):
    grey = two_textures(bands=1)[0]
    expected = segment(grey, method)
    for saved in (grey.astype(np.uint16) * 257, grey / 255, np.dstack([grey] * 3)):
        np.testing.assert_array_equal(segment(saved, method), expected)


@every_method
def test_masked_pixels_come_out_0_and_change_nothing(method):
    image, mask = two_textures(bands=5)[0], np.ones((96, 128), bool)
    mask[55:75, 50:] = False
    labels = segment(image, method, mask=mask)
    np.testing.assert_array_equal(labels > 0, mask)
    np.testing.assert_array_equal(segment(np.where(mask[..., None], image, np.nan), method), labels)


@every_method
def test_many_bands_work_at_a_size_that_is_reduced(method):
    image, truth = two_textures(shape=(350, 530), bands=7)
    labels = segment(image, method)
    assert (labels[truth == 2] == labels[175, 20]).mean() < 0.1


@every_method
@pytest.mark.parametrize("shape", [(1, 2), (3, 5), (8, 3000), (70, 70)])
def test_tiny_long_and_constant_images_get_a_result(method, shape):
    rows = [(0, 0, 1), (shape[1] - 1, shape[0] - 1, 2)]
    noise = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    assert segment(noise, method, rows).shape == shape
    constant = segment(np.full(shape, 7, np.uint8), method, rows)
    assert set(np.unique(constant)) == ({1, 2} if method in TAUGHT else {1})


@pytest.mark.parametrize("method", ["mdscct", "hierarchy"])
def test_one_valid_pixel_is_one_region(method):
    mask = np.zeros((96, 128), bool)
    mask[40, 50] = True
    np.testing.assert_array_equal(texseg.segment(two_textures()[0], method=method, mask=mask), mask)


@pytest.mark.parametrize("method", TAUGHT)
def test_the_order_of_the_clicks_changes_nothing(method):
    image = two_textures()[0]
    np.testing.assert_array_equal(segment(image, method, clicks()[::-1]), segment(image, method))


@pytest.mark.parametrize("method", TAUGHT)
def test_tiles_leave_no_seams_and_masked_tiles_stay_0(method):
    (image, truth), mask = two_textures(shape=(600, 800)), np.ones((600, 800), bool)
    mask[:260, 256:520] = False
    small, large = (segment(image, method, mask=mask, tile=side) for side in (256, 400))
    assert (small != large).mean() < 0.001
    assert (small == truth * mask).mean() > 0.97


@pytest.mark.parametrize("method", TAUGHT)
def test_a_saved_model_keeps_its_ids_and_its_results(method, tmp_path):
    (image, truth), other = two_textures(), two_textures(1)[0]
    model = texseg.fit([image, other], [clicks(classes=(2, 7)), None], method)
    model.save(tmp_path / "model.zarr")
    model.save(tmp_path / "model.zarr")
    loaded = texseg.load(tmp_path / "model.zarr")
    labels, probabilities = loaded.predict(other), loaded.predict_proba(other)
    np.testing.assert_array_equal(labels, model.predict(other))
    assert (labels == np.where(truth == 1, 2, 7)).mean() > 0.9
    np.testing.assert_allclose(probabilities.sum(axis=-1), 1, atol=1e-6)
    assert (np.array([2, 7])[probabilities.argmax(axis=-1)] == labels).mean() > 0.97
    assert (loaded.predict(other[:, :48]) == 2).mean() > 0.95  # a class may be absent
    assert not loaded.is_unfamiliar(other)
    assert loaded.is_unfamiliar(other[..., ::-1] // 4)


def test_a_name_has_one_id_across_the_images_of_a_model():
    image = two_textures()[0]
    labels = [clicks(classes=("stripes", "noise")), clicks(classes=("stripes",))]
    model = texseg.fit([image, two_textures(1)[0]], labels)
    assert model.classes == {1: "noise", 2: "stripes"}
    assert model.predict(image)[50, [5, 120]].tolist() == [2, 1]


def test_colour_far_from_the_clicks_does_not_fail_a_tiled_grey_image():
    image = np.dstack([two_textures(shape=(300, 1400), bands=1)[0]] * 3)
    image[-3:, -3:] = 255, 0, 0
    rows = [(560, 20, 1), (600, 40, 1), (690, 20, 2), (720, 40, 2)]
    assert texseg.segment(image, rows, tile=512, memory=100).shape == (300, 1400)


def test_another_pixel_size_is_resampled():
    image = two_textures()[0]
    model = texseg.fit([image], [clicks()], pixel_size=1.0)
    finer = model.predict(image.repeat(3, axis=0).repeat(3, axis=1), pixel_size=1000 / 3, pixel_unit="nm")
    assert (finer[1::3, 1::3] == model.predict(image)).mean() > 0.999


def test_a_model_refuses_what_it_cannot_do(tmp_path):
    model = texseg.fit([two_textures()[0]], [clicks()], "cfs-sc")
    with pytest.raises(texseg.InputError, match="has 1 band"):
        model.predict(two_textures(bands=1)[0])
    with pytest.raises(texseg.InputError, match="taught with window="):
        model.predict(two_textures()[0], window=9)
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(texseg.InputError, match="not a texseg model"):
        model.save(tmp_path)

    model.save(tmp_path / "model.zarr")
    root = json.loads((tmp_path / "model.zarr/zarr.json").read_text())
    root["attributes"]["model"]["version"] += 1
    (tmp_path / "model.zarr/zarr.json").write_text(json.dumps(root))
    with pytest.raises(texseg.InputError, match="newer texseg"):
        texseg.load(tmp_path / "model.zarr")
    next(tmp_path.glob("model.zarr/low/c.*")).unlink()
    with pytest.raises(texseg.InputError, match="lost files"):
        texseg.load(tmp_path / "model.zarr")


@pytest.mark.parametrize(
    ("arguments", "settings", "message"),
    [
        ((clicks(classes=(1,)),), {}, "only one class"),
        ((None, "guided"), {}, "needs labels"),
        ((clicks(), "mdscct"), {}, "takes no labels"),
        ((clicks(),), {"memroy": 500}, "Did you mean 'memory'"),
        (([(1, 1, 90, 90, 0)],), {}, "Set `classes`"),
    ],
)
def test_bad_arguments_get_a_message(arguments, settings, message):
    with pytest.raises(texseg.InputError, match=message):
        texseg.segment(two_textures()[0], *arguments, **settings)
