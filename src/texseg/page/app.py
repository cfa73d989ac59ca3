"""The page's addresses. Images are named by their stem, and only results by a path."""

from typing import Annotated, Any, Literal

import numpy as np
from flask import Flask, Response, abort, request, send_from_directory
from pydantic import BaseModel, Field, ValidationError

from texseg.errors import InputError
from texseg.io.classes import class_key
from texseg.page.guard import protect
from texseg.page.layers import layers
from texseg.page.previews import Superseded, is_enough
from texseg.page.strokes import drawable
from texseg.page.tiles import TILE
from texseg.page.workspace import Workspace
from texseg.scene import Marks, Window

MAX_REQUEST_BYTES = 4_000_000  # a stroke of a hundred thousand points
REPORT_POLICY = "sandbox allow-downloads; default-src 'unsafe-inline' data:"  # it can reach nothing else
MAX_BRUSH = 101  # pixels; the page offers up to 41, and far wider would fill a slide
REPORT_FILES = ("report.html", "areas.csv", "metrics.csv")  # with the two tables that it links to
Json = dict[str, Any]
Coordinate = Annotated[float, Field(ge=-1e9, le=1e9)]


class Edit(BaseModel):
    """``points`` and ``width`` are in pixels of the image as it is shown."""

    action: Literal["paint", "erase", "undo", "redo"]
    points: list[tuple[Coordinate, Coordinate]] = Field([(0, 0)], min_length=1)
    width: float = Field(1, gt=0, le=1e7)
    class_id: int = 0


class ClassChange(BaseModel):
    name: str | None = Field(None, max_length=200)
    colour: str | None = Field(None, max_length=30)


def _folder_state(workspace: Workspace) -> Json:
    classes, ids, pooled = workspace.overview()
    images = [
        {
            "stem": stem,
            "name": entry.image.name,
            "classes": ids.get(stem, []),
            "problem": bool(entry.problem) or stem not in ids,
        }
        for stem, entry in workspace.entries().items()
    ]
    return {
        "folder": workspace.images.name,
        "method": workspace.recipe.method.name,
        "out": str(workspace.out),
        "images": images,
        "classes": [
            {"id": i, "name": name, "colour": colour} for i, (name, colour) in classes.entries.items()
        ],
        "pooled": pooled,
        "run": workspace.run.status,
    }


def _image_state(workspace: Workspace, stem: str) -> Json:
    image, file = workspace.image(stem), workspace.label_file(stem)
    marks, problem, editable = Marks(), None, False
    try:
        marks = workspace.marks(stem)
        editable = file.is_editable(image.raster)
    except InputError as error:
        problem = str(error)
    return {
        "stem": stem,
        "version": image.marks_version if problem is None else workspace.version(stem),
        "picture": image.signature,
        "height": image.raster.info.shape[0],
        "width": image.raster.info.shape[1],
        "tile": TILE,
        "topLevel": image.tiles.top_level,
        "large": image.previews.is_large,
        "file": file.path.name,
        "saved": bool(file.version),
        "editable": editable,
        "problem": problem,
        "enough": is_enough(marks),
        "hasResult": problem is None and workspace.last_result(stem, "labels").exists(),
        "marks": drawable(marks),
        **file.history,
    }


def _add_image_routes(app: Flask, workspace: Workspace) -> None:
    @app.get("/api/image")
    def image() -> Json:
        stem = request.args["image"]
        with workspace.lock:
            state = _image_state(workspace, stem)
            if not state["problem"]:
                workspace.image(stem).previews.warm_up(workspace.marks(stem))
        return state

    @app.get("/api/tile/<int:level>/<int:row>/<int:column>")
    def tile(level: int, row: int, column: int) -> Response:
        with workspace.lock:
            tiles = workspace.image(request.args["image"]).tiles
        if not tiles.exists(level, row, column):
            abort(404)
        content, media_type = tiles.encoded(level, row, column)
        return Response(content, mimetype=media_type)

    @app.post("/api/edit")
    def edit() -> Json:
        stem, asked = request.args["image"], Edit.model_validate(request.json)
        if asked.action == "paint" and asked.width > MAX_BRUSH:
            raise InputError(f"A brush is at most {MAX_BRUSH} pixels wide.")
        with workspace.lock:
            raster, file, points = (
                workspace.image(stem).raster,
                workspace.label_file(stem),
                np.array(asked.points),
            )
            if asked.action == "paint":
                file.paint(
                    raster, workspace.classes(), workspace.key_for(asked.class_id), points, asked.width
                )
            elif asked.action == "erase":
                file.erase(raster, points, asked.width)
            else:
                file.step(back=asked.action == "undo")
            return _image_state(workspace, stem)

    @app.get("/api/preview/<any(first, refined, saved):quality>")
    def preview(quality: str) -> Json:
        stem = request.args["image"]
        view = Window(*(request.args.get(edge, 0, int) for edge in Window._fields))
        with workspace.lock:
            image, marks, classes = workspace.image(stem), workspace.marks(stem), workspace.classes()
            version = image.marks_version
            saved = workspace.last_result(stem, "labels"), workspace.last_result(stem, "confidence")

        def is_current() -> bool:
            return image.marks is marks

        try:
            if quality == "saved":
                found = image.previews.saved(*saved, view)
            elif quality == "first" and not image.previews.is_large:
                found = image.previews.first(marks, is_current)
            else:
                found = image.previews.refined(marks, view, is_current)
        except Superseded:
            return {"version": None}
        return layers(found, classes) | {"version": version}


def _add_folder_routes(app: Flask, workspace: Workspace) -> None:
    @app.get("/api/folder")
    def folder() -> Json:
        with workspace.lock:
            state, stem = _folder_state(workspace), request.args.get("image", "")
            return state | {"version": workspace.version(stem) if stem in workspace.entries() else None}

    @app.post("/api/classes")
    def add_class() -> Json:
        key = class_key(ClassChange.model_validate(request.json).name or "")
        with workspace.lock:
            return {"id": workspace.classes(key).id_of(key)}

    @app.route("/api/classes/<int:class_id>", methods=["PATCH", "DELETE"])
    def change_class(class_id: int) -> Json:
        with workspace.lock:
            if request.method == "DELETE":
                workspace.remove_class(class_id)
            else:
                asked = ClassChange.model_validate(request.json)
                workspace.change_class(class_id, asked.name, asked.colour)
        return {}

    @app.route("/api/run", methods=["POST", "DELETE"])
    def run() -> Json:
        with workspace.lock:
            (workspace.start_run if request.method == "POST" else workspace.run.stop)()
        return {}

    @app.get("/results/<token>/<path:name>")
    def result(token: str, name: str) -> Response:
        """The report and what it links to. With the token in the path, its relative links carry it."""
        with workspace.lock:
            is_result = name in REPORT_FILES or workspace.is_image_result(name)
        if not is_result or not workspace.run.status.get("finished"):
            abort(404)
        response = send_from_directory(workspace.out, name)
        response.headers["Content-Security-Policy"] = REPORT_POLICY
        return response


def create_app(workspace: Workspace, token: str, ticket: str | None = None) -> Flask:
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = MAX_REQUEST_BYTES
    protect(app, token, ticket)
    app.add_url_rule("/", "page", lambda: app.send_static_file("index.html"))
    _add_folder_routes(app, workspace)
    _add_image_routes(app, workspace)
    app.register_error_handler(InputError, lambda error: ({"error": str(error)}, 422))
    app.register_error_handler(ValidationError, lambda error: ({"error": error.errors()[0]["msg"]}, 400))
    return app
