from io import BytesIO

import numpy as np
import pytest
from PIL import Image
from scenes import two_textures

import texseg
from texseg.engine.course import Course, Example
from texseg.io.arrays import from_array
from texseg.scene import Marks
from texseg.studies.catalogue import STUDIES
from texseg.studies.experiment import Experiment
from texseg.studies.plots import plot
from texseg.studies.prototypes import Prototypes
from texseg.studies.summary import summarise
from texseg.studies.trial import AT_MINIMUM

IMAGE, TRUTH = two_textures(shape=(48, 64), bands=1)
STEM = "$a^_図$"  # neither mathematics nor a missing glyph may upset a plot


def run(name, settings=None, image=IMAGE, truth=TRUTH, mask=None, draws=range(2)):
    study, trials = STUDIES[name], []
    for recipe in {own.method.name: own for own in study.recipes(settings or {}).values()}.values():
        course = Course(recipe, [Example(from_array(image, recipe.reading, mask), Marks())])
        trials += Experiment(study, settings or {}, course, [truth], STEM, 0).run(draws)
    return trials


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", STUDIES)
def test_every_study_measures_every_arm_and_is_plotted(name):
    study, trials, picture = STUDIES[name], run(name), BytesIO()
    measured = {(trial.arm, measure) for trial in trials for measure in trial.measures}
    assert measured >= {(arm.name, measure) for arm in study.arms for measure in study.shown}
    plot(picture, study, trials, summarise(trials, study.arms[0].name))
    assert Image.open(picture).format == "PNG"


def test_an_arm_scores_as_the_library_does_with_the_same_prototypes():
    noisy = (IMAGE + np.random.default_rng(0).normal(0, 150, IMAGE.shape)).astype(np.float32)
    truth = np.where(np.arange(48)[:, None] < 15, 3, TRUTH)  # a class with no look of its own, so arms differ
    marks, clicks = Prototypes(truth, STEM, 0).draw(1, 5), np.zeros_like(truth)
    clicks[marks.y, marks.x] = marks.label
    trials = run("cfs-sc-ablations", image=noisy, truth=truth, draws=range(1, 2))
    arms = STUDIES["cfs-sc-ablations"].arms
    expected = [100 * (texseg.segment(noisy, clicks, "cfs-sc", **a.settings) == truth).mean() for a in arms]
    assert [trial.measures["accuracy"] for trial in trials] == pytest.approx(expected)
    assert len(set(expected)) > 2


def test_with_all_features_the_score_makes_no_difference():
    trials = run("rivals", truth=TRUTH.T.reshape(48, 64), draws=range(1))
    most = max(trial.place for trial in trials)
    assert len({trial.measures["accuracy"] for trial in trials if trial.place == most}) == 1
    assert len({trial.measures["accuracy"] for trial in trials if trial.place == 2}) > 1


def test_the_chosen_number_of_features_is_the_scores_minimum():
    *curve, minimum = run("optimum", draws=range(1))
    assert minimum.arm == AT_MINIMUM
    assert minimum.measures["chosen"] == min(curve, key=lambda trial: trial.measures["score"]).place
    assert minimum.measures["accuracy"] > 85


def test_truth_under_a_mask_changes_nothing():
    mask = np.broadcast_to(np.arange(48)[:, None] >= 12, TRUTH.shape)
    assert run("tables", truth=np.where(mask, TRUTH, 9), mask=mask) == run("tables", mask=mask)


@pytest.mark.parametrize(
    ("name", "settings"),
    [("samples", {"samples": 50}), ("rivals", {"cfs-sc.score": "c1"}), ("prototypes", {"score": "none"})],
)
def test_a_setting_that_the_study_decides_is_refused(name, settings):
    with pytest.raises(texseg.InputError, match="Leave that setting out"):
        STUDIES[name].recipes(settings)


def test_other_settings_reach_every_arm_that_does_not_vary_them():
    recipes = STUDIES["cfs-sc-ablations"].recipes({"cfs-sc.sigma": 0.5})
    assert [recipe.values()["sigma"] for recipe in recipes.values()] == [0.5, 0.5, 0.5, 0.5, 1]
