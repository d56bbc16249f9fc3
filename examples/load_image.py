"""The image rule upright-white-bilinear-1 in Pillow: the very pixels that brood gives a model."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps


def load_image(path: str | Path, channels: int, height: int, width: int) -> np.ndarray:
    """Returns bytes of shape (channels, height, width). `channels` is 1 or 3."""
    with Image.open(path) as file:
        least_side = 2 * max(height, width)
        reduced = file.draft(None, (least_side, least_side))  # a large JPEG is decoded at 1/2, 1/4 or 1/8
        image = file.crop((0, 0, int(reduced[1][2]), int(reduced[1][3]))) if reduced else file
        image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I;16"):
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    image = image.convert("RGBA")
    canvas = Image.new("RGB", image.size, "white")
    canvas.paste(image, mask=image)
    canvas = canvas.convert("L" if channels == 1 else "RGB")
    # Left to itself, Pillow chooses the order of the two passes, and that changes the rounding.
    for size in (width, canvas.height), (width, height):
        canvas = canvas.resize(size, Image.Resampling.BILINEAR)
    return np.atleast_3d(np.asarray(canvas)).transpose(2, 0, 1)
