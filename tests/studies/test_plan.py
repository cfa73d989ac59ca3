import pytest
from PIL import Image
from projects import TEXSEG, errors

from texseg import InputError
from texseg.pipeline.bridge import open_session
from texseg.pipeline.config import parse_config


def outputs(project, rule="study", settings=None, **request):
    given = {name: project.root / name for name in ("images", "truth", "out")} | {"settings": settings}
    study = {"study": {"name": "tables"} | request}
    return {job.output for job in open_session(parse_config(given, study)).plan.jobs if job.rule == rule}


def test_a_study_shares_its_features_with_a_run(project):
    given = {name: project.root / name for name in ("images", "labels", "out")} | {"method": "cfs-sc"}
    features = outputs(project, "features")
    assert len(features) == 2
    assert features < set(open_session(parse_config(given)).jobs)


def test_more_draws_keep_the_earlier_ones(project):
    assert outputs(project, draws=10) < outputs(project, draws=25)


def test_another_seed_setting_or_truth_is_computed_again(project):
    before = outputs(project)
    assert not before & (outputs(project, seed=1) | outputs(project, settings={"sigma": 1}))
    path = project.root / "truth/a.png"
    Image.open(path).rotate(180).save(path)
    assert len(before & outputs(project)) == 1


@pytest.mark.parametrize(
    ("request_", "cause"),
    [({"name": "rival"}, "Did you mean 'rivals'"), ({"draws": 0}, "`draws` is not valid")],
)
def test_a_wrong_request_is_refused(project, request_, cause):
    with pytest.raises(InputError, match=cause):
        outputs(project, **request_)


def test_the_command_writes_its_table_and_plot_and_names_the_images_that_fail(project):
    project.add("c", 2)
    (project.root / "truth/b.png").unlink()
    Image.new("L", (5, 4)).save(project.root / "truth/c.png")
    command = [*TEXSEG, "study", "tables", "images", "--truth", "truth", "--out", "out", "--draws", "3"]
    missing, misfit = errors(project.call(command, status=1))
    assert "b.png has no truth" in missing
    assert "c.png is 5 x 4 pixels" in misfit
    rows = [row for row in project.table("studies/tables.csv") if row["measure"] == "co"]
    assert [(row["image"], row["n"]) for row in rows] == [("a", "3")] * 4
    assert all(float(row["low"]) <= float(row["mean"]) <= float(row["high"]) for row in rows)
    assert len(project.table("studies/tables-draws.csv")) == 12
    assert Image.open(project.out / "studies/tables.png").format == "PNG"
