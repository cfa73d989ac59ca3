import io

import numpy as np
import tifffile
from page_client import Client, decoded, make_images, two_halves
from PIL import Image

import texseg
from texseg.engine.course import Course

CLICKS = [(10, 10, 2), (30, 80, 2), (100, 20, 7), (120, 70, 7)]


def test_features_are_computed_once_and_the_refined_preview_is_the_librarys_result(tmp_path, monkeypatch):
    make_images(tmp_path, "a")
    client, computed, compute = Client(tmp_path), [], Course.compute
    monkeypatch.setattr(
        Course, "compute", lambda self, stage: computed.append(stage.name) or compute(self, stage)
    )
    for x, y, label in CLICKS:
        if client.paint(str(label), (x, y))["enough"]:
            first, refined = client.ask("preview/first").json, client.ask("preview/refined").json
    assert (computed.count("features"), computed.count("assign")) == (1, 2)
    labels = texseg.segment(two_halves(), CLICKS)
    assert np.array_equal(np.array([0, 2, 7])[decoded(refined["overlay"])], labels)
    assert refined["fractions"]["7"] == (labels == 7).mean()
    assert abs(first["fractions"]["7"] - 0.5) < 0.1
    assert decoded(refined["confidence"]).size == (128, 96)


def test_a_large_image_is_previewed_where_it_is_in_view(tmp_path):
    Image.fromarray(two_halves((200, 1024))).save(make_images(tmp_path) / "a.png")
    client = Client(tmp_path, tile=256)
    client.paint("left", (20, 20), (60, 60))
    assert client.paint("right", (1000, 20), (960, 60))["large"]
    found = client.ask("preview/refined", top=0, left=800, bottom=100, right=900).json
    assert found["window"] == {"top": 0, "left": 768, "bottom": 200, "right": 1024}
    assert found["fractions"]["2"] > 0.95


def test_tiles_are_exact_at_full_size_and_averaged_above(tmp_path):
    image = two_halves((40, 5000))
    tifffile.imwrite(make_images(tmp_path) / "a.tif", image, tile=(32, 256))
    client = Client(tmp_path)
    assert client.ask("image").json["topLevel"] == 4
    full, top = (np.array(Image.open(io.BytesIO(client.ask(f"tile/{at}").data))) for at in ("0/0/9", "4/0/0"))
    assert np.array_equal(full[..., :3], image[:, 9 * 512 :])
    assert top.shape == (3, 313, 3)
    assert np.allclose(
        [top[:, :150].mean((0, 1)), top[:, 163:].mean((0, 1))], [[180, 30, 30], [30, 30, 180]], atol=4
    )


def test_a_deep_image_is_stretched_and_its_nodata_is_clear(tmp_path):
    image = np.linspace(1000, 1200, 64 * 64, dtype=np.float32).reshape(64, 64)
    image[30, 30] = np.nan
    tifffile.imwrite(make_images(tmp_path) / "a.tif", image)
    tile = np.array(Image.open(io.BytesIO(Client(tmp_path).ask("tile/0/0/0").data)))
    assert (tile[0, 0, 0], tile[-1, -1, 0], tile[30, 30, 3], tile[30, 31, 3]) == (0, 255, 0, 255)
