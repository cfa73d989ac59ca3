"""The labelling page: a local web server for clicking on images and seeing the result at once."""

import logging
import os
import secrets
import sys
import webbrowser
from collections.abc import Mapping
from pathlib import Path
from threading import Thread
from typing import Any

from waitress import create_server

from texseg.errors import InputError
from texseg.page.app import create_app
from texseg.page.workspace import Workspace

LOOPBACK = "127.0.0.1"
THREADS = 8  # more than the six connections of a browser, so that saving never waits for a preview


def serve(
    images: Path,
    labels: Path | None,
    out: Path,
    method: str | None,
    settings: Mapping[str, Any],
    port: int = 0,
    browser: bool = True,
) -> None:
    """Serve the page until Ctrl-C. Port 0 takes any free one."""
    workspace = Workspace(images, labels, out, method, settings)
    token, ticket = secrets.token_urlsafe(24), secrets.token_urlsafe(24)
    app = create_app(workspace, token, ticket)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    try:
        server = create_server(app, host=LOOPBACK, port=port, threads=THREADS)
    except (OSError, OverflowError, ValueError) as error:
        raise InputError(f"Port {port} cannot be used ({error}). Choose another with --port.") from None
    address = f"http://{LOOPBACK}:{server.effective_port}/"
    print(f"Open {address}?token={token}")
    print(f"Labels are saved in {workspace.labels}. Press Ctrl-C to stop.", flush=True)
    if browser:
        _open_in_browser(f"{address}?ticket={ticket}")
    try:
        server.run()
    finally:
        workspace.run.stop()


def _open_in_browser(address: str) -> None:
    """Only where there is a screen: over SSH, a text browser would take over the terminal."""
    if sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
        Thread(target=webbrowser.open, args=(address,), daemon=True).start()
