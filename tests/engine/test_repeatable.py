import numpy as np
import pytest
from label_files import marks_from_array
from scenes import clicks, two_textures

from texseg.engine.course import Course, Example
from texseg.io.arrays import from_array
from texseg.methods import all_methods
from texseg.parallel import use_threads
from texseg.scene import Marks
from texseg.settings import resolve


@pytest.mark.parametrize("method", list(all_methods()))
def test_every_stage_repeats_bit_for_bit_wherever_its_arrays_lie_in_memory(method):
    """Some vector routines round the elements before an aligned address in another way."""
    (recipe,) = resolve([method], {})
    raster = from_array(two_textures(shape=(200, 260))[0], recipe.reading)
    marks = marks_from_array(clicks((200, 260)), raster) if recipe.method.takes_labels else Marks()
    runs, ballast = [], []
    for run in range(4):
        ballast += [np.empty(size + 16 * run, np.uint8) for size in (1000, 30_000, 200_000)]
        course = Course(recipe, [Example(raster, marks)])
        with use_threads(1 + run % 2):
            results = {stage.name: course.result(stage.name) for stage in recipe.method.stages}
        runs.append({name: own.state | own.maps[0] for name, own in results.items()})
    for other in runs[1:]:
        np.testing.assert_equal(other, runs[0])
