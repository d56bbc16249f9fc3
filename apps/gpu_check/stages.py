"""Each stage yields rows of the final table as they become known."""

import shlex
import statistics
import sys
import tempfile
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from isolated_tests import run_tests
from processes import Runner, StageFailed

ROOT = Path(__file__).resolve().parents[2]
PEER = ROOT / "apps" / "peer"
sys.path.append(str(PEER))

from genomes import read_genomes  # noqa: E402

SANITIZED_TESTS = {
    "memcheck": "Networks.*/direct_PoolsOfOddSides:Networks.*/composed_PoolsOfOddSides:SvmSolver.Honours*",
    "racecheck": "Ops.*/direct_PoolsOfOddSides:SvmSolver.ReportsTheIterationCap",
}
ACCURACY_RECIPE = shlex.split(
    "--genome B32x1-Pmax-D16x3-Pmax-R128x1 --batch 128 --rate 0.1 --warmup 0.2 --momentum 0.9 "
    "--nesterov true --weight-decay 5e-4 --decay-norms false --label-smoothing 0.1 --padding 4 --flip true"
)
ACCURACY_SEEDS = (0, 1, 2)


@dataclass(frozen=True)
class Row:
    subject: str
    text: str
    ok: bool = True
    details: dict = field(default_factory=dict)


Rows = Iterator[Row]


def brood(options: Namespace, *words: object) -> list[object]:
    return [options.binaries / "brood", *words, "--device", options.device, "--json"]


def data_folder(options: Namespace) -> Path:
    if not options.data.is_dir():
        raise StageFailed(f"there is no {options.data}; give --data a folder of CIFAR-10 or IDX files")
    return options.data


def test_binaries(options: Namespace) -> list[Path]:
    kinds = ["cpu"] if options.device == "cpu" else ["gpu", "cuda"]
    binaries = [path for kind in kinds for path in sorted(options.binaries.glob(f"brood_{kind}*_tests"))]
    if not binaries:
        raise StageFailed(f"{options.binaries} holds no brood_{kinds[0]}_tests")
    return binaries


def tests(runner: Runner, options: Namespace) -> Rows:
    cross_check = [sys.executable, "-m", "pytest", "-qs", "--tb=short", "-p", "no:cacheprovider"]
    cross_check += [
        f"{ROOT}/tests/peer/test_cross_check.py",
        f"--binaries={options.binaries}",
        f"--device={options.device}",
    ]
    binaries = test_binaries(options)
    with ThreadPoolExecutor(len(binaries) + 1) as pool:
        crossed = pool.submit(runner.run, cross_check)
        found = pool.map(lambda binary: run_tests(runner, binary, options.filter), binaries)
        for binary, verdicts in zip(binaries, found, strict=True):
            counts = Counter(verdicts.values())
            text = ", ".join(f"{count} {verdict}" for verdict, count in sorted(counts.items()))
            rest = {name: verdict for name, verdict in sorted(verdicts.items()) if verdict != "passed"}
            yield Row(binary.name, text or "no test matches --filter", not rest, rest)
    yield Row("PyTorch cross-check", crossed.result().ending(), crossed.result().status == 0)


def sanitizer(runner: Runner, options: Namespace) -> Rows:
    if options.device == "cpu":
        yield Row("", "skipped: compute-sanitizer needs a GPU")
        return

    def sanitize(tool: str) -> Row:
        command = ["compute-sanitizer", f"--tool={tool}", "--error-exitcode=1", "--print-limit=10"]
        outcome = runner.run(
            [*command, options.binaries / "brood_gpu_tests", f"--gtest_filter={SANITIZED_TESTS[tool]}"]
        )
        return Row(tool, outcome.ending(), outcome.status == 0 and "[       OK ]" in outcome.output)

    with ThreadPoolExecutor() as pool:
        yield from pool.map(sanitize, SANITIZED_TESTS)


def search(runner: Runner, options: Namespace) -> Rows:
    with tempfile.TemporaryDirectory() as folder:
        words = [
            "search",
            data_folder(options),
            "--out",
            Path(folder, "run"),
            *shlex.split(options.search_options),
        ]
        found = runner.result_of(brood(options, *words))
    text = "{test_accuracy:.2%} on the test set, {evaluations} evaluations, {seconds:.0f} s: {genome}"
    yield Row(options.data.name, text.format(**found), details=found)


def time_brood(runner: Runner, options: Namespace, genomes: list[str]) -> dict:
    with tempfile.NamedTemporaryFile("w", suffix=".txt") as file:
        print(*genomes, sep="\n", file=file, flush=True)
        words = ["--genomes", file.name, "--steps", options.steps, "--lanes", options.lanes]
        return runner.result_of(brood(options, "bench", "population", *words))


def lanes(runner: Runner, options: Namespace) -> Rows:
    for path in options.populations:
        timed = time_brood(runner, options, read_genomes(path))
        sweep = ", ".join("{lanes}: {images_per_second:,.0f}".format(**entry) for entry in timed["sweep"])
        yield Row(path.stem, f"images/s by lanes: {sweep}", details=timed)


def peer(runner: Runner, options: Namespace) -> Rows:
    """PyTorch first, since time limits decide which genomes a mode covers; then brood on the same."""
    seconds = runner.seconds_left()
    command = [
        sys.executable,
        PEER / "bench.py",
        "--device",
        options.device,
        "--genomes",
        *options.populations,
    ]
    command += ["--steps", options.steps, "--first", options.first]
    command += ["--tuning-limit", 1 + int(0.4 * seconds), "--compile-limit", 1 + int(0.6 * seconds)]
    outcome = runner.run(command + shlex.split(options.peer_options), reserve=0.13 * seconds)
    timed: dict[tuple[Path, int], dict] = {}
    for theirs in outcome.json_lines():
        path, count = Path(theirs["population"]), theirs["genomes"]
        subject = f"{path.stem}, {theirs['mode']}, {count} genomes"
        if "error" in theirs:
            yield Row(subject, theirs["error"], False, theirs)
            continue
        text = "PyTorch {images_per_second:,.0f} images/s on {lanes} at once".format(**theirs)
        try:
            if (path, count) not in timed:
                timed[path, count] = time_brood(runner, options, read_genomes(path)[:count])
        except StageFailed as error:
            yield Row(subject, f"{text}; brood: {error}", False, {"pytorch": theirs})
            continue
        ours = timed[path, count]
        text += "; brood {images_per_second:,.0f} on {lanes}".format(**ours)
        ratio = ours["images_per_second"] / theirs["images_per_second"]
        yield Row(
            subject, f"{text}: {ratio:.2f}x", details={"pytorch": theirs, "brood": ours, "ratio": ratio}
        )
    if outcome.status != 0:
        raise StageFailed(f"PyTorch: {outcome.ending()}")


def accuracy(runner: Runner, options: Namespace) -> Rows:
    def summary(name: str, results: list[dict]) -> tuple[float, Row]:
        scores = [result["test_accuracy"] for result in results]
        text = f"mean {statistics.mean(scores):.2%} of " + ", ".join(f"{score:.2%}" for score in scores)
        return statistics.mean(scores), Row(name, text, details={"runs": results})

    recipe = [data_folder(options), *ACCURACY_RECIPE, "--epochs", options.epochs]
    with tempfile.TemporaryDirectory() as folder:
        train = ["train", *recipe, "--schedule", "linear", "--final-cutout", 0]
        train += ["--muon-rate", 0, "--alternate-flips", "false"]
        runs = [
            brood(options, *train, "--seed", seed, "--out", f"{folder}/{seed}") for seed in ACCURACY_SEEDS
        ]
        ours, row = summary("brood", [runner.result_of(run) for run in runs])
    yield row
    outcome = runner.run(
        [sys.executable, PEER / "train.py", *recipe, "--device", options.device, "--seeds", *ACCURACY_SEEDS]
    )
    if outcome.status != 0:
        raise StageFailed(f"PyTorch: {outcome.ending()}")
    theirs, row = summary("PyTorch", outcome.json_lines())
    yield row
    yield Row("difference", f"{100 * (ours - theirs):+.2f} points", abs(ours - theirs) <= 0.005)


def svm(runner: Runner, options: Namespace) -> Rows:
    for table in options.svm_tables:
        outcome = runner.run(
            [options.binaries / "brood_svm_bench", "speed", table, "--device", options.device]
        )
        yield Row(Path(table).name, outcome.ending(), outcome.status == 0)


# With its limit in seconds. Those of the default stages add up to under eight minutes.
STAGES: dict[str, tuple[Callable[[Runner, Namespace], Rows], int]] = {
    "tests": (tests, 150),
    "sanitizer": (sanitizer, 15),
    "search": (search, 40),
    "lanes": (lanes, 25),
    "peer": (peer, 245),
    "accuracy": (accuracy, 240),
    "svm": (svm, 400),
}
DEFAULT_STAGES = [name for name in STAGES if name not in ("accuracy", "svm")]
