"""A folder of small images, and the labelling page's server for it without a socket."""

import base64
import io

import numpy as np
from PIL import Image

from texseg.page.app import create_app
from texseg.page.workspace import Workspace

TOKEN, TICKET = "secret", "once"


def two_halves(shape=(96, 128), seed=0):
    """Reddish noise on the left and bluish on the right."""
    image = np.random.default_rng(seed).integers(0, 60, (*shape, 3), np.uint8)
    image[:, : shape[1] // 2, 0] += 150
    image[:, shape[1] // 2 :, 2] += 150
    return image


def make_images(folder, *stems):
    (folder / "images").mkdir(exist_ok=True)
    for seed, stem in enumerate(stems):
        Image.fromarray(two_halves(seed=seed)).save(folder / "images" / f"{stem}.png")
    return folder / "images"


def decoded(address):
    return Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2])))


class Client:
    def __init__(self, folder, **settings):
        self.workspace = Workspace(folder / "images", folder / "labels", folder / "out", None, settings)
        self.http = create_app(self.workspace, TOKEN, TICKET).test_client()

    def ask(self, path, body=None, method=None, **query):
        method, query = method or ("GET" if body is None else "POST"), {"image": "a", "token": TOKEN} | query
        return self.http.open(f"/api/{path}", method=method, json=body, query_string=query)

    def add_class(self, name):
        return self.ask("classes", {"name": name}).json["id"]

    def edit(self, action, *points, **more):
        return self.ask("edit", {"action": action, "points": points or [(0, 0)], **more}).json

    def paint(self, name, *points, width=1):
        return self.edit("paint", *points, width=width, class_id=self.add_class(name))
