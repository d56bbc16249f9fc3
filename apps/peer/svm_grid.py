"""Held-out accuracy and time of `brood svm` beside LIBSVM's usual grid search: see docs/svm.md.

Both get the same splits, features and cores. It needs svm-train and svm-predict (Debian: libsvm-tools).
"""

import argparse
import json
import os
import random
import resource
import shlex
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

GRID = [(2.0**cost, 2.0**gamma) for cost in range(-5, 16, 2) for gamma in range(3, -16, -2)]
TEST_SHARE = 1 / 3
Figures = dict[str, float]


def run(*command: object) -> str:
    ended = subprocess.run([str(word) for word in command], capture_output=True, text=True, check=False)
    if ended.returncode != 0:
        raise SystemExit(f"{command[0]} failed:\n{ended.stderr}")
    return ended.stdout


def timed(name: str, work: Callable[[], object]) -> Figures:
    def processor_seconds() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    wall, processor = time.perf_counter(), processor_seconds()
    work()
    return {f"{name} s": time.perf_counter() - wall, f"{name} CPU s": processor_seconds() - processor}


def first_words(path: Path) -> list[str]:
    return [line.split()[0] for line in path.read_text().splitlines()]


def predict(brood: Path, model: Path, table: Path, features: Path) -> list[dict[str, str]]:
    result = json.loads(run(brood, "predict", model, table, "--features", features, "--json"))
    return list(result["predictions"])


def lines_by_class(brood: Path, table: Path, folder: Path) -> list[list[int]]:
    """The indices of each class's lines, as brood reads the file."""
    run(brood, "svm", table, "--out", folder / "probe", "--generations", 1, "--population", 2)
    rows = predict(brood, folder / "probe", table, folder / "all")
    classes = defaultdict(list)
    for row, label in zip(rows, first_words(folder / "all"), strict=True):
        classes[label].append(int(row["input"].rpartition(":")[2]) - 1)
    return list(classes.values())


def write_split(table: Path, classes: list[list[int]], seed: int, folder: Path) -> None:
    shuffler = random.Random(seed)
    test = {line for own in classes for line in shuffler.sample(own, round(TEST_SHARE * len(own)))}
    training = {line for own in classes for line in own} - test
    lines = table.read_bytes().splitlines(keepends=True)
    for name, others in (("training", test), ("test", training)):
        (folder / name).write_bytes(b"".join(line for index, line in enumerate(lines) if index not in others))


def search_grid(features: Path, model: Path) -> None:
    def accuracy(point: tuple[float, float]) -> float:
        report = run("svm-train", "-q", "-v", 5, "-c", point[0], "-g", point[1], features)
        return float(report.split()[-1].rstrip("%"))

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        # The costliest points first, so that no core idles at the end. Ties go to the smaller C.
        scores = list(pool.map(accuracy, reversed(GRID)))[::-1]
    cost, gamma = GRID[scores.index(max(scores))]
    run("svm-train", "-q", "-c", cost, "-g", gamma, features, model)


def compare(options: argparse.Namespace, seed: int, folder: Path) -> Figures:
    model = folder / f"run-{seed}"
    command = [options.brood, "svm", folder / "training", "--out", model, "--seed", seed, "--device", "cpu"]
    figures = timed("brood", partial(run, *command, *shlex.split(options.brood_options)))

    predict(options.brood, model, folder / "training", folder / "training.features")
    rows = predict(options.brood, model, folder / "test", folder / "test.features")
    figures["brood %"] = 100 * statistics.mean(row["label"] == row["true_label"] for row in rows)
    if options.without_grid:
        return figures

    figures |= timed("grid", partial(search_grid, folder / "training.features", folder / "grid.model"))
    run("svm-predict", folder / "test.features", folder / "grid.model", folder / "grid.labels")
    pairs = zip(first_words(folder / "grid.labels"), first_words(folder / "test.features"), strict=True)
    figures["grid %"] = 100 * statistics.mean(int(predicted) == int(label) for predicted, label in pairs)
    figures["difference"] = figures["brood %"] - figures["grid %"]
    return figures


def print_means(name: str, measured: list[Figures]) -> None:
    means = (f"{key} {statistics.mean(one[key] for one in measured):.2f}" for key in measured[0])
    print(f"{name:30}", *means, sep="  ", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, nargs="+")
    parser.add_argument("--brood", type=Path, default=Path("build/brood"))
    parser.add_argument("--splits", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--brood-options", default="", help="more options for `brood svm`")
    parser.add_argument("--without-grid", action="store_true", help="for comparing brood's own settings")
    options = parser.parse_args()

    everything: list[Figures] = []
    for table in options.tables:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            classes = lines_by_class(options.brood, table, folder)
            for seed in range(options.first_seed, options.first_seed + options.splits):
                write_split(table, classes, seed, folder)
                everything.append(compare(options, seed, folder))
        print_means(table.name, everything[-options.splits :])
    print_means("mean", everything)
    if not options.without_grid and len(everything) > 1:
        spread = statistics.stdev(one["difference"] for one in everything)
        print(f"standard error of the difference: {spread / len(everything) ** 0.5:.2f}")


if __name__ == "__main__":
    main()
