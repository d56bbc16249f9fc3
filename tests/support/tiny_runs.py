"""The brood command, in a folder with data for runs that take a fraction of a second."""

import csv
import io
import json
import math
import random
import struct
import subprocess
from pathlib import Path

import pytest

SPACE = "--units C4/8x1,B4x1,Pmax --stems 1 --length 1..3 --initial-length 1..3 --pools 0..1 --max-flops 0"
TRAINING = "--epochs 2 --batch 16 --validation-share 0.3 --test-share 0 --flip false"
NETWORKS = f"images {SPACE} {TRAINING} --population 3 --generations 3 --finalists 0 --final-epochs 1"
MACHINES = "rings.csv --population 6 --generations 4 --folds 4"


def write_rings(path: Path, draw: random.Random) -> None:
    lines = ["x,y,ring"]
    for row in range(120):
        radius, angle = row % 2 + 1.5 * draw.random(), draw.uniform(0, math.tau)
        lines.append(f"{radius * math.cos(angle):.3f},{radius * math.sin(angle):.3f},ring{row % 2}")
    path.write_text("\n".join(lines))


def write_images(folder: Path, draw: random.Random) -> None:
    count = 150
    pixels = bytes(image % 3 * 12 + draw.randrange(200) for image in range(count) for _ in range(64))
    labels = bytes(image % 3 for image in range(count))
    folder.mkdir()
    (folder / "train-images-idx3-ubyte").write_bytes(struct.pack(">4i", 0x803, count, 8, 8) + pixels)
    (folder / "train-labels-idx1-ubyte").write_bytes(struct.pack(">2i", 0x801, count) + labels)


class Brood:
    def __init__(self, config: pytest.Config, folder: Path):
        self.program = config.getoption("--binaries").resolve() / "brood"
        self.device = config.getoption("--device")
        self.folder = folder
        draw = random.Random(0)
        write_rings(folder / "rings.csv", draw)
        write_images(folder / "images", draw)

    def start(self, line: str, *more: str, **options) -> subprocess.Popen:
        device = ["--device", self.device] if "--out" in line and not line.startswith("report") else []
        words = [str(self.program), *line.split(), *more, *device]
        pipe = subprocess.PIPE
        return subprocess.Popen(words, cwd=self.folder, stdout=pipe, stderr=pipe, text=True, **options)

    def run(self, line: str, *more: str, status: int = 0, **options) -> subprocess.CompletedProcess:
        process = self.start(line, *more, **options)
        output, errors = process.communicate()
        assert process.returncode == status, errors
        return subprocess.CompletedProcess(process.args, status, output, errors)

    def json(self, line: str, *more: str) -> dict:
        return json.loads(self.run(line, *more, "--json").stdout)

    def history(self, run: str) -> list[dict]:
        return list(csv.DictReader(io.StringIO(self.run(f"history {run}").stdout)))

    def text(self, path: str) -> str:
        return (self.folder / path).read_text()
