import numpy as np
from PIL import Image
from projects import TEXSEG, Project
from scenes import clicks


def test_a_saved_model_gives_its_ids_and_colours_to_another_folder(tmp_path):
    project = Project(tmp_path, ["a"])
    project.click("a", clicks(classes=(2, 7)))
    project.out.mkdir()
    (project.out / "classes.csv").write_text("id,name,colour\n7,pores,#102030\n")
    project.run("--pool")
    project.call([*TEXSEG, "run", "images", "--model", "out/guided/model.zarr", "--out", "later"])
    first, later = (Image.open(tmp_path / out / "guided/labels/a.png") for out in ("out", "later"))
    assert np.unique(later).tolist() == [2, 7]
    assert later.getpalette()[21:24] == [0x10, 0x20, 0x30]
    np.testing.assert_array_equal(later.convert("RGB"), first.convert("RGB"))
