"""What brood reads from files, through brood_dump_images."""

import json
import subprocess
from dataclasses import dataclass

import numpy as np


class Refusal(Exception):
    pass


@dataclass
class DataSet:
    audit: dict
    classes: list
    training: np.ndarray  # NHWC
    training_labels: list
    test: np.ndarray
    test_labels: list


class Reader:
    def __init__(self, binaries):
        self.program = binaries / "brood_dump_images"

    def dump(self, *arguments):
        done = subprocess.run([self.program, *map(str, arguments)], capture_output=True, timeout=120)
        if done.returncode == 2:
            raise Refusal(done.stderr.decode())
        assert (done.returncode, done.stderr) == (0, b"")
        header, pixels = done.stdout.split(b"\n", 1)
        return json.loads(header), np.frombuffer(pixels, np.uint8)

    def files(self, path, channels, height, width):
        """By file name: the CHW pixels of those that decode, and the causes of the others."""
        header, pixels = self.dump(path, channels, height, width)
        images = pixels.reshape(-1, height, width, channels).transpose(0, 3, 1, 2)
        names = [file.rsplit("/", 1)[-1] for file in header["files"]]
        failures = {name: cause for name, cause in zip(names, header["failures"], strict=True) if cause}
        return {
            name: image for name, image in zip(names, images, strict=True) if name not in failures
        }, failures

    def data_set(self, path):
        header, pixels = self.dump(path)
        audit, count = header["audit"], len(header["training"])
        channels, height, width = audit["image"]
        images = pixels.reshape(-1, height, width, channels)
        classes = [entry["name"] for entry in audit["classes"]]
        return DataSet(audit, classes, images[:count], header["training"], images[count:], header["test"])
