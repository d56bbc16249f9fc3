"""Class folders for runs that take a fraction of a second."""

from pathlib import Path

import numpy as np
from PIL import Image


def write_class_folders(root: Path, classes: list[str], count: int, height: int = 8, width: int = 10) -> None:
    """The class is the brightness, with enough noise that a network makes some mistakes."""
    random = np.random.default_rng(0)
    for label, name in enumerate(classes):
        (root / name).mkdir(parents=True)
        for index in range(count):
            brightness = 70 + 40 * label + random.normal(0, 15)
            pixels = random.normal(brightness, 20, (height, width, 3)).clip(0, 255).astype(np.uint8)
            Image.fromarray(pixels).save(root / name / f"{index}.png")
