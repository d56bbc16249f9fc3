"""Times `brood audit` beside torchvision's ImageFolder, on class folders that it makes from CIFAR-10.

brood's time is that of the whole process, audit included. The peer's leaves out Python's start and imports,
and it gets the best of its two decoders and of several numbers of workers.
"""

import argparse
import json
import os
import subprocess
import time
import warnings
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch.utils.data import DataLoader
from torchvision import datasets, io, transforms  # type: ignore

BATCHES = {"train": [f"data_batch_{number}.bin" for number in range(1, 6)], "test": ["test_batch.bin"]}
Records = dict[str, np.ndarray]
Peer = tuple[str, int]  # the decoder, and the number of workers


def read_records(cifar: Path) -> Records:
    """In order of class, as both loaders return them."""
    parts = {}
    for part, names in BATCHES.items():
        records = np.concatenate([np.fromfile(cifar / name, np.uint8) for name in names]).reshape(-1, 3073)
        parts[part] = records[np.argsort(records[:, 0], kind="stable")]
    return parts


def tile(record: np.ndarray) -> Image.Image:
    return Image.fromarray(record[1:].reshape(3, 32, 32).transpose(1, 2, 0))


def mosaic(records: np.ndarray, record: np.ndarray) -> Image.Image:
    """As large and as detailed as a photograph of 3 megapixels."""
    chosen = np.random.default_rng(record).choice(records, 48 * 64)
    return Image.fromarray(
        chosen[:, 1:].reshape(48, 64, 3, 32, 32).transpose(0, 3, 1, 4, 2).reshape(1536, 2048, 3)
    )


def write_folders(
    top: Path, parts: Records, step: int, suffix: str, draw: Callable[[np.ndarray], Image.Image]
) -> None:
    if top.exists():
        return
    unfinished = top.with_suffix(".partial")
    for part, records in parts.items():
        for number, record in enumerate(records[::step]):
            folder = unfinished / part / str(record[0])
            folder.mkdir(parents=True, exist_ok=True)
            draw(record).save(folder / f"{number:05}.{suffix}")
    unfinished.rename(top)


def write_binary(top: Path, parts: Records) -> None:
    top.mkdir(parents=True, exist_ok=True)
    for part, names in BATCHES.items():
        for name, records in zip(names, np.split(parts[part], len(names)), strict=True):
            records.tofile(top / name)


def audit(brood: Path, data: Path) -> dict[str, Any]:
    return json.loads(
        subprocess.run([brood, "audit", data, "--json"], capture_output=True, check=True).stdout
    )


def load_with_peer(
    data: Path, size: list[int], peer: Peer, parts: Iterable[str] = BATCHES
) -> list[torch.Tensor]:
    decoder, workers = peer
    steps = [] if size == [32, 32] else [transforms.Resize(size)]
    if decoder == "Pillow":
        options = {"transform": transforms.Compose([*steps, transforms.PILToTensor()])}
    else:
        options = {"transform": transforms.Compose(steps), "loader": io.decode_image}
    images = []
    for part in parts:
        folder = datasets.ImageFolder(data / part, **options)
        loader = DataLoader(folder, batch_size=min(512, len(folder) // 8), num_workers=workers)
        images.append(torch.cat([batch for batch, _ in loader]))
    return images


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def compare(brood: Path, data: Path, rounds: int) -> None:
    size = [int(side) for side in audit(brood, data)["image"].split("x")[1:]]
    cores = len(os.sched_getaffinity(0))
    peers = [
        (decoder, workers) for decoder in ("Pillow", "decode_image") for workers in (0, cores, 2 * cores)
    ]
    best = min(peers, key=lambda peer: seconds(partial(load_with_peer, data, size, peer, ["test"])))
    times = [
        (seconds(partial(audit, brood, data)), seconds(partial(load_with_peer, data, size, best)))
        for _ in range(rounds)
    ]
    ours, theirs = np.median(times, axis=0)
    peer = f"ImageFolder {theirs:.2f} s ({best[0]}, {best[1]} workers)"
    print(f"{data.name}: brood {ours:.2f} s, {peer}, ratio {theirs / ours:.1f}")


def check_pixels(brood: Path, work: Path, parts: Records) -> None:
    write_binary(work / "binary", parts)
    folders, binary = audit(brood, work / "png-60000"), audit(brood, work / "binary")
    if any(folders[key] != binary[key] for key in ("training_fingerprint", "test_fingerprint")):
        raise SystemExit("the PNG files and the binary files load differently")
    print("the PNG files give the pixels and labels of the binary files")


def main() -> None:
    sets = ["png-60000", "png-6000", "jpeg-64px-12000", "jpeg-3mp-120"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cifar", type=Path, help="the folder of CIFAR-10's binary version")
    parser.add_argument("work", type=Path, help="where to keep the image files, about 600 MB")
    parser.add_argument("--brood", type=Path, default=Path("build/brood"))
    parser.add_argument("--sets", nargs="*", choices=sets, default=sets, help="those to time")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", "This DataLoader will create")

    parts = read_records(arguments.cifar)
    write_folders(arguments.work / sets[0], parts, 1, "png", tile)
    write_folders(arguments.work / sets[1], parts, 10, "png", tile)
    write_folders(arguments.work / sets[2], parts, 5, "jpg", lambda record: tile(record).resize((64, 64)))
    write_folders(arguments.work / sets[3], parts, 500, "jpg", partial(mosaic, parts["train"]))
    check_pixels(arguments.brood, arguments.work, parts)
    for name in arguments.sets:
        compare(arguments.brood, arguments.work / name, arguments.rounds)


if __name__ == "__main__":
    main()
