"""Models saved by each released format version still open and mean the same. Never remake these files."""

import shutil
from pathlib import Path

import pytest
from scenes import two_textures

import texseg
from texseg.model_store import MODEL_VERSION

RELEASED = Path(__file__).parent / "released"


@pytest.mark.parametrize("method", ["guided", "cfs-sc"])
@pytest.mark.parametrize("version", range(1, MODEL_VERSION + 1))
def test_a_released_model_opens_and_segments(version, method, tmp_path):
    shutil.unpack_archive(RELEASED / f"model-{version}-{method}.zip", tmp_path)
    model, (image, truth) = texseg.load(tmp_path), two_textures(3)
    assert (model.method, model.classes) == (method, {1: "noise", 2: "2"})
    assert (model.predict(image) == 3 - truth).mean() > 0.93
