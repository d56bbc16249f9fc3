"""Tests and times brood on a box with only CUDA and PyTorch's wheels: see docs/testing.md."""

import argparse
import dataclasses
import importlib.util
import json
import os
import sys
import time
from pathlib import Path

from processes import Runner, StageFailed
from stages import DEFAULT_STAGES, ROOT, STAGES, Row, Rows, read_genomes

RESULTS_FORMAT = 1


def stage_name(text: str) -> str:
    if text not in STAGES:
        raise argparse.ArgumentTypeError(f"'{text}' is not a stage; choose from {', '.join(STAGES)}")
    return text


def stage_limit(text: str) -> tuple[str, int]:
    name, _, seconds = text.partition("=")
    return stage_name(name), int(seconds)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python3 apps/gpu_check", description=__doc__)

    def add(flag: str, default: object, meaning: str) -> None:
        parser.add_argument(flag, type=type(default), default=default, help=f"{meaning} [%(default)s]")

    parser.add_argument(
        "stages", nargs="*", type=stage_name, help=f"{', '.join(STAGES)} [all but the last two]"
    )
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--limit", type=stage_limit, action="append", default=[], metavar="STAGE=SECONDS")
    parser.add_argument(
        "--populations", type=Path, nargs="+", metavar="FILE", help="[those of apps/populations]"
    )
    parser.add_argument(
        "--svm-tables",
        nargs="+",
        default=["generated:5404x5x2", "generated:20000x16x26"],
        metavar="TABLE",
        help="for the svm stage, as brood_svm_bench takes them [%(default)s]",
    )
    add("--binaries", ROOT / "build-portable", "the folder of brood's executables")
    add("--out", ROOT / "runs" / "gpu-check", "where log.txt and results.jsonl are added to")
    add("--data", Path("/usr/share/datasets/fashion-mnist"), "CIFAR-10 or IDX files to train on")
    add("--filter", "*", "GoogleTest's pattern for the tests to run")
    add("--search-options", "--time-budget 30s --max-latency 50ms", "for brood search")
    add("--steps", 8, "timed steps for each genome")
    add("--lanes", "1,2,4,8,20", "the counts that brood tries")
    add("--first", "2", "genomes for torch.compile: one number, or one for each population")
    add("--peer-options", "", "for apps/peer/bench.py")
    add("--epochs", 10, "of the accuracy stage")
    options = parser.parse_args()
    options.binaries = options.binaries.resolve()
    options.populations = options.populations or [
        ROOT / "apps" / "populations" / f"{name}.txt" for name in ("small", "medium", "paper")
    ]
    if not options.binaries.is_dir():
        parser.error(f"there is no {options.binaries}; build the portable preset, or give --binaries")
    try:
        for path in options.populations:
            read_genomes(path)
    except (OSError, ValueError) as error:
        parser.error(str(error))
    return options


def add_wheel_libraries() -> None:
    """A bare box has cuDNN and cuBLAS only inside PyTorch's wheels."""
    package = importlib.util.find_spec("nvidia")
    roots = (package and package.submodule_search_locations) or []
    folders = [str(folder) for root in roots for folder in sorted(Path(root).glob("*/lib"))]
    os.environ["LD_LIBRARY_PATH"] = ":".join(filter(None, [os.environ.get("LD_LIBRARY_PATH"), *folders]))


def rows_of(name: str, options: argparse.Namespace) -> Rows:
    stage, seconds = STAGES[name]
    try:
        yield from stage(Runner(options.out / "log.txt", dict(options.limit).get(name, seconds)), options)
    except (StageFailed, OSError) as error:
        yield Row("", str(error), False)


def main() -> int:
    options = parse_options()
    options.out.mkdir(parents=True, exist_ok=True)
    add_wheel_libraries()
    table: list[tuple[str, Row]] = []
    for name in options.stages or DEFAULT_STAGES:
        start = time.monotonic()
        for row in rows_of(name, options):
            table.append((name, row))
            with (options.out / "results.jsonl").open("a") as results:
                print(
                    json.dumps({"format": RESULTS_FORMAT, "stage": name} | dataclasses.asdict(row)),
                    file=results,
                )
        print(f"{name} took {time.monotonic() - start:.0f} s", file=sys.stderr)
    width = max(len(row.subject) for _, row in table)
    for name, row in table:
        print(f"{'ok' if row.ok else 'FAILED':6}  {name:9}  {row.subject:{width}}  {row.text}")
    print(f"The details are in {options.out}.")
    return int(not all(row.ok for _, row in table))


if __name__ == "__main__":
    sys.exit(main())
