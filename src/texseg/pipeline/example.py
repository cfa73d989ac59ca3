"""The example: a texture mosaic with known truth and a stained tissue, from scikit-image's own pictures."""

from pathlib import Path

from texseg.io.classes import ClassTable
from texseg.io.tables import table_text
from texseg.methods import all_methods, default_method
from texseg.pipeline.config import RunConfig
from texseg.pipeline.ledger import Ledger

FOLDER = "example"
CLICKS = {  # x and y
    "mosaic": {
        "brick": [(60, 60), (150, 40), (50, 230), (70, 440), (130, 470)],
        "grass": [(330, 50), (450, 70), (470, 260), (430, 450), (340, 480)],
        "gravel": [(250, 180), (190, 250), (300, 240), (240, 320), (320, 310)],
    },
    "tissue": {
        "glands": [(60, 80), (210, 130), (390, 90), (90, 380), (330, 390)],
        "stroma": [(485, 120), (270, 260), (200, 400), (460, 440), (430, 330)],
    },
}


def _write(out: Path) -> None:
    import numpy as np
    from PIL import Image
    from skimage import data

    table = ClassTable.read(out / "classes.csv")  # the truth needs the ids that the run will give
    table.add(name for classes in CLICKS.values() for name in classes)
    brick, grass, gravel = map(table.id_of, CLICKS["mosaic"])
    y, x = np.mgrid[:512, :512]
    truth = np.where(x < 235 + 45 * np.sin(y / 75), brick, grass).astype(np.uint16)
    truth[np.hypot(y - 256, x - 256) < 128 + 14 * np.sin(5 * np.arctan2(y - 256, x - 256))] = gravel
    mosaic = np.select([truth == brick, truth == grass], [data.brick(), data.grass()], data.gravel())
    pictures = {"images/mosaic": mosaic, "images/tissue": data.immunohistochemistry(), "truth/mosaic": truth}
    with Ledger(out, FOLDER).publishing() as files:
        for name, picture in pictures.items():
            Image.fromarray(picture).save(files.path(f"{FOLDER}/{name}.png"))
        for stem, classes in CLICKS.items():
            rows = [(*place, name) for name, places in classes.items() for place in places]
            files.path(f"{FOLDER}/labels/{stem}.csv").write_text(table_text(("x", "y", "label"), rows))


def with_example(config: RunConfig) -> RunConfig:
    """A configuration that names no images runs the example, through every method unless it names some.

    The example's files are written once, so that its clicks can be edited.
    """
    if config.images:
        return config
    folder = config.out / FOLDER
    if not (folder / "truth" / "mosaic.png").exists():
        _write(config.out)
    paths = {kind: folder / kind for kind in ("images", "labels", "truth")}
    methods = dict.fromkeys([default_method(labelled=True), default_method(labelled=False), *all_methods()])
    return config.model_copy(update=paths | {"method": config.method or tuple(methods)})
