"""The manual's commands and examples run as printed, and its links lead somewhere."""

import json
import re
import shlex
from urllib.parse import unquote

import numpy as np
import pytest
import rasterio
import shapely
import tifffile
import typer
from PIL import Image
from projects import CHECKOUT, TEXSEG, Project
from rasterio.features import rasterize
from scenes import clicks, two_textures

from texseg.cli import app

DOCS = CHECKOUT / "docs"
PAGES = [CHECKOUT / "README.md", *sorted(DOCS.rglob("*.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def blocks(page, language):
    return [code for own, code in FENCE.findall(page.read_text(encoding="utf-8")) if own == language]


def prose(page):
    return FENCE.sub("", page.read_text(encoding="utf-8"))


def follow(page, project):
    """Type the page's commands, and check that each output that it names is there."""
    for line in "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines():
        program, command, *arguments = shlex.split(line, comments=True)
        assert program == "texseg"
        if command == "label":  # it would wait for a person
            typer.main.get_command(app).commands[command].make_context(command, arguments)
        else:
            project.call([*TEXSEG, command, *arguments])
    outputs = re.findall(r"`((?:results|new-results|preview)/[^`]+)`", prose(page))
    assert outputs and [path for path in outputs if not (project.root / path).exists()] == []


def patches(shape, names, side):
    """A square around each of the scene's clicks, in pixels, with its class."""
    return [(shapely.box(x, y, x + side, y + side), name) for x, y, name in clicks(shape, names)]


def save_features(path, features, **members):
    features = [
        {"type": "Feature", "geometry": shapely.geometry.mapping(geometry), "properties": properties}
        for geometry, properties in features
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", **members, "features": features}))


def painted(path, shape, **grid):
    """The class ids that GDAL draws from a file of polygons."""
    features = json.loads(path.read_text(encoding="utf-8"))["features"]
    return rasterize([(own["geometry"], own["properties"]["class_id"]) for own in features], shape, **grid)


@pytest.fixture
def project(tmp_path):
    """An empty folder, whose results go where they do by default."""
    project = Project(tmp_path, stems=())
    project.out = tmp_path / "results"
    return project


def test_micrographs_give_phase_fractions(project):
    page, root = DOCS / "howto/micrographs.md", project.root
    typed_clicks, sheet = blocks(page, "csv")
    for folder in ("clicks", "new-images"):
        (root / folder).mkdir()
    for seed, path in enumerate([*re.findall(r"images/\S+\.png", sheet), "new-images/later.png"]):
        image, truth = two_textures(seed, bands=1)
        Image.fromarray(image).save(root / path)
    (root / "samples.csv").write_text(sheet)
    (root / "clicks/cast-1.csv").write_text(typed_clicks)
    rows = clicks(classes=("matrix", "precipitate"))
    (root / "clicks/aged-1.csv").write_text("x,y,label\n" + "".join(f"{x},{y},{own}\n" for x, y, own in rows))

    follow(page, project)

    share = pytest.approx((truth == 1).mean(), abs=0.05)
    groups = [row for row in project.table("groups.csv") if row["name"] == "matrix"]
    assert {row["group"]: float(row["mean"]) for row in groups} == {"as cast": share, "aged": share}
    project.out = root / "new-results"
    matrix, _ = project.table("areas.csv")
    assert (matrix["name"], float(matrix["fraction"]), matrix["unit"]) == ("matrix", share, "nm²")
    assert float(matrix["area"]) == pytest.approx(int(matrix["pixels"]) * 4.9**2, rel=1e-5)


def test_a_geotiff_gives_a_map(project):
    image, truth = two_textures(bands=4)
    image = image.astype(np.uint16) * 40 + 1
    image[:10, :40] = truth[:10, :40] = 0
    grid = rasterio.Affine(2, 0, 320_000, 0, -2, 2_780_000)
    layout = {"height": truth.shape[0], "width": truth.shape[1], "count": 4, "dtype": "uint16", "nodata": 0}
    with rasterio.open(project.root / "scene.tif", "w", crs="EPSG:32640", transform=grid, **layout) as file:
        file.write(image.transpose(2, 0, 1))
    training = [
        (shapely.affinity.affine_transform(square, grid.to_shapely()), {"class": name})
        for square, name in patches(truth.shape, ("crops", "sand"), 6)
    ]
    crs = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::32640"}}
    save_features(project.root / "training.geojson", training, crs=crs)

    follow(DOCS / "howto/geotiff.md", project)

    with rasterio.open(project.out / "guided/labels/scene.tif") as file:
        labels = file.read(1)
        assert (file.crs.to_epsg(), file.transform, file.nodata) == (32640, grid, 0)
    assert np.array_equal(labels == 0, truth == 0) and (labels == truth).mean() > 0.95
    drawn = painted(project.out / "guided/polygons/scene.geojson", labels.shape, transform=grid)
    assert np.array_equal(drawn, labels)
    areas = {row["name"]: (float(row["area"]), row["unit"]) for row in project.table("areas.csv")}
    assert areas == {"crops": (4 * (labels == 1).sum(), "m²"), "sand": (4 * (labels == 2).sum(), "m²")}


def test_a_slide_gives_polygons_in_full_size_pixels_from_any_level(project):
    image, truth = two_textures(shape=(256, 384))
    with tifffile.TiffWriter(project.root / "slide.svs") as file:
        aperio = {"description": "Aperio Image Library v12\n|MPP = 0.5", "metadata": None}
        file.write(image, tile=(128, 128), compression="jpeg", **aperio)
        file.write(image[::8, ::8], **aperio)  # the thumbnail
        file.write(np.asarray(Image.fromarray(image).reduce(4)), tile=(64, 64), compression="jpeg", **aperio)
    annotations = [
        (square, {"objectType": "annotation", "classification": {"name": name, "color": [200, 0, 0]}})
        for square, name in patches(truth.shape, ("Stroma", "Tumor"), 16)
    ]
    save_features(project.root / "slide.geojson", annotations)

    follow(DOCS / "howto/slide.md", project)

    for out, shape in (("preview", (64, 96)), ("results", truth.shape)):
        project.out = project.root / out
        assert tifffile.imread(project.out / "guided/labels/slide.tif").shape == shape
        assert (painted(project.out / "guided/polygons/slide.geojson", truth.shape) == truth).mean() > 0.95
        areas = project.table("areas.csv")
        assert sum(float(row["area"]) for row in areas) == pytest.approx(truth.size * 0.5**2)
        assert {row["unit"] for row in areas} == {"µm²"}


def test_the_python_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(blocks(DOCS / "python.md", "python")), names)
    shape = names["image"].shape[:2]
    assert all(names["labels"][y, x] == label for x, y, label in names["clicks"])
    assert np.unique(names["regions"]).tolist() == [1, 2, 3, 4]
    assert names["probabilities"].shape == (*shape, 2) and names["contrast"].shape == shape


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(CHECKOUT).as_posix())
def test_relative_links_resolve(page):
    broken = []
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)", re.sub(r"`[^`\n]*`", "", prose(page))):
        path, _, anchor = unquote(link).partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and target.suffix == ".md" and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []
