"""Thumbnails as data addresses, small enough that a report of a thousand images opens at once."""

from base64 import b64encode
from io import BytesIO
from pathlib import Path

SMALL_QUALITY = 60


def embed(path: Path, reduction: int = 1) -> str | None:
    """A JPEG at 1, 1/2, 1/4 or 1/8 of its size. None if it is gone, as after the cache was deleted."""
    try:
        content = path.read_bytes()
    except FileNotFoundError:
        return None
    if reduction > 1:
        from PIL import Image

        with Image.open(BytesIO(content), formats=["JPEG"]) as image, BytesIO() as smaller:
            image.draft(None, (max(1, image.width // reduction), max(1, image.height // reduction)))
            image.save(smaller, "JPEG", quality=SMALL_QUALITY)
            content = smaller.getvalue()
    return "data:image/jpeg;base64," + b64encode(content).decode("ascii")
