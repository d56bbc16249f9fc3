"""Times `brood predict` beside ONNX Runtime on the CPU, with the same models, files and threads.

Both use every core that this process may use; choose fewer with taskset.
"""

import argparse
import csv
import json
import os
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

HERE = Path(__file__).resolve().parent
EXAMPLES = HERE.parents[1] / "examples"
MODELS = [
    "B8x1-Pmax-B16x1:1x28x28",
    "C32x1-Pmax-B64x1-Pmax-B128x1:3x32x32",
    "S2-B64x1-Pmax-B128x1-Pmax-C128x2:3x32x32",
    "D12x6-Pmax-D20x3c64-F:3x32x32",
    "R64x3-Pmax-R128x2-Pavg-R256x2:3x32x32",
    "C32x1-Pmax-Pmax-B128x1-Pmax-B256x3-Pmax-B256x2:3x32x32",
    "S4-C32x1-Pmax-B64x1-Pmax-B128x1-Pmax-B256x1:3x224x224",
]
CLASSES = 10
THREADS = len(os.sched_getaffinity(0))


@dataclass
class Finished:
    seconds: float
    output: str
    errors: str

    def labels(self) -> list[str]:
        return [row["label"] for row in csv.DictReader(self.output.splitlines())]


def run(*words: object) -> Finished:
    start = time.perf_counter()
    environment = os.environ | {"PYTHONPATH": str(EXAMPLES)}
    ended = subprocess.run([str(word) for word in words], capture_output=True, text=True, env=environment)
    if ended.returncode != 0:
        sys.exit(f"{words[0]} {words[1]} failed: {ended.stderr}")
    return Finished(time.perf_counter() - start, ended.stdout, ended.stderr)


def write_images(folder: Path, shape: list[int], count: int) -> list[Path]:
    """Blurred noise: PNG files of a small model's own size, or for a large one JPEG files of 500x375."""
    channels, height, width = shape
    size, suffix = ((width, height), "png") if height < 100 else ((500, 375), "jpg")
    files = [folder / str(index % CLASSES) / f"{index}.{suffix}" for index in range(count)]
    for index, file in enumerate(files):
        if not file.exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            noise = np.random.default_rng(index).integers(
                0, 256, (size[1] // 4, size[0] // 4, channels), np.uint8
            )
            Image.fromarray(noise.squeeze()).resize(size, Image.Resampling.BICUBIC).save(file)
    return files


def train(brood: Path, genome: str, shape: list[int], folder: Path) -> None:
    """For a few steps on noise: the weights have no bearing on the time."""
    channels, height, width = shape
    data = folder.with_suffix(".npz")
    images = np.random.default_rng(0).integers(0, 256, (2 * CLASSES, height, width, channels), np.uint8)
    np.savez(data, images=images, labels=np.arange(len(images)) % CLASSES)
    run(brood, "train", data, "--genome", genome, "--out", folder, "--final-epochs", 1, "--device", "cpu")


def time_onnx_runtime(model: Path, batch: int, seconds: float) -> float:
    """As `brood bench predict` times brood. The buffers are bound beforehand, which spares Python's work."""
    from onnx_predict import open_session  # only now can it find the examples

    session = open_session(model, THREADS)
    images = np.random.default_rng(0).random((batch, *session.get_inputs()[0].shape[1:]), np.float32) * 255
    binding = session.io_binding()
    binding.bind_cpu_input("images", images)
    binding.bind_output("logits")
    for _ in range(2):  # it plans its memory after the first call
        session.run_with_iobinding(binding)
    times: list[float] = []
    end = time.perf_counter() + seconds
    while len(times) < 3 or time.perf_counter() < end:
        start = time.perf_counter()
        session.run_with_iobinding(binding)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def time_networks(brood: Path, model: Path, batch: int, seconds: float) -> list[float]:
    """The two take turns, and each keeps its best median. A slow network needs no second turn."""
    ours: list[float] = []
    theirs: list[float] = []
    while len(ours) < 3 and sum(theirs) <= 2 * seconds:
        ended = run(
            brood, "bench", "predict", model, "--batch", batch, "--seconds", seconds, "--device=cpu", "--json"
        )
        ours.append(json.loads(ended.output)["milliseconds_per_batch"] / 1e3)
        theirs.append(time_onnx_runtime(model, batch, seconds))
    return [min(ours), min(theirs)]


def time_commands(brood: Path, model: Path, files: list[Path], repeats: int) -> list[float]:
    """The best times of brood's process, of the peer's, and of the peer's once Python has imported all."""
    ours, theirs = [], []
    for repeat in range(repeats):
        ours.append(run(brood, "predict", model, *files, "--device", "cpu"))
        # Python's threads help with large files and hinder with small ones, so the peer tries both.
        decoders = THREADS if repeat % 2 else 1
        theirs.append(
            run(
                sys.executable,
                HERE / "onnx_predict.py",
                model,
                *files,
                "--threads",
                THREADS,
                "--decoders",
                decoders,
            )
        )
    agreed = sum(one == other for one, other in zip(ours[0].labels(), theirs[0].labels(), strict=True))
    if agreed < 0.99 * len(files):
        sys.exit(f"{model}: brood and ONNX Runtime agree on only {agreed} of {len(files)} labels")
    imported = min(float(one.errors.split()[-1]) for one in theirs)
    return [min(one.seconds for one in ours), min(one.seconds for one in theirs), imported]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("folder", type=Path, help="for the models and images, which later runs reuse")
    parser.add_argument("--brood", type=Path, default=HERE.parents[1] / "build" / "brood", help="the command")
    parser.add_argument("--models", nargs="+", default=MODELS, metavar="GENOME:CxHxW", help="what to time")
    parser.add_argument("--batches", nargs="+", type=int, default=[1, 256], help="images in each call")
    parser.add_argument("--seconds", type=float, default=0.1, help="for each timing of a network alone")
    parser.add_argument("--repeats", type=int, default=2, help="of each whole command; 0 leaves them out")
    options = parser.parse_args()
    sys.path.append(str(EXAMPLES))
    start_up = min(run(options.brood, "--version").seconds for _ in range(3))
    print(f"{THREADS} threads; times in ms; in brackets, the peer's time over brood's")
    print(f"brood's command includes {shown(start_up)} ms to start and load its libraries\n")
    print(
        "| model | batch | brood's network | ONNX Runtime | brood's command | the peer's | without imports |"
    )
    print("|---" * 7 + "|")
    for name in options.models:
        genome, _, size = name.partition(":")
        shape = [int(side) for side in size.split("x")]
        files = write_images(options.folder / size, shape, max(options.batches))
        model = options.folder / f"{genome}-{size}"
        if not model.exists():
            train(options.brood, genome, shape, model)
        for batch in options.batches:
            groups = [time_networks(options.brood, model, batch, options.seconds)]
            if options.repeats:
                groups.append(time_commands(options.brood, model, files[:batch], options.repeats))
            cells = [f"`{genome}` {size}", str(batch)]
            for ours, *others in groups:
                cells += [shown(ours), *(f"{shown(other)} ({other / ours:.2f})" for other in others)]
            print("|", " | ".join(cells), "|", flush=True)


def shown(seconds: float) -> str:
    return f"{seconds * 1e3:.3g}" if seconds < 0.1 else f"{seconds * 1e3:.0f}"


if __name__ == "__main__":
    main()
