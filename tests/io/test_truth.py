import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

from texseg import InputError
from texseg.io.truth import read_truth

PERSON = np.array([[1, 1, 2], [3, 3, 300]], np.uint16)


def test_a_label_image_is_one_truth(tmp_path):
    Image.fromarray(PERSON).save(tmp_path / "a.png")
    assert [plane[..., :, :].tolist() for plane in read_truth(tmp_path / "a.png")] == [PERSON.tolist()]


@pytest.mark.parametrize("people", [1, 3])
@pytest.mark.parametrize("container", [list, lambda cells: np.array(cells, object)])
def test_a_berkeley_file_holds_each_person(tmp_path, people, container):
    cells = [{"Segmentation": PERSON + index, "Boundaries": PERSON * 0} for index in range(people)]
    savemat(tmp_path / "a.MAT", {"groundTruth": container(cells)}, appendmat=False)
    assert np.array_equal(read_truth(tmp_path / "a.MAT"), [PERSON + index for index in range(people)])


@pytest.mark.parametrize(
    "contents", [{"other": PERSON}, {"groundTruth": PERSON}, {"groundTruth": [{"Boundaries": PERSON}]}]
)
def test_another_matlab_file_is_named(tmp_path, contents):
    savemat(tmp_path / "a.mat", contents)
    with pytest.raises(InputError, match=r"a\.mat holds no `groundTruth`"):
        read_truth(tmp_path / "a.mat")


@pytest.mark.parametrize("kept", [0, 60, 200])
def test_a_truncated_matlab_file_is_named(tmp_path, kept):
    path = tmp_path / "a.mat"
    savemat(path, {"groundTruth": [{"Segmentation": PERSON}]})
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(InputError, match=r"a\.mat cannot be read"):
        read_truth(path)
