"""Each stage yields rows of the final table as they become known."""

import os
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
    "memcheck": [
        "Networks.*/direct_PoolsOfOddSides",
        "Networks.*/composed_PoolsOfOddSides",
        "Networks.*/direct_Stem*",
        "Networks.*/direct_MuonOfMixedShapes",
        "SvmSolver.Honours*",
        "SvmSolver.NeverPredicts*",
    ],
    "racecheck": [
        "Ops.*/direct_PoolsOfOddSides",
        "BackEnd.APreparedStep*/direct",
        "SvmSolver.ReportsTheIterationCap",
    ],
    "synccheck": ["BackEnd.APreparedStep*/direct", "SvmSolver.Honours*"],
}
# Those whose outcome the device could change, and that need no quiet card.
COMMAND_TESTS = {
    "command_tests": "*Kill*:*LanesAndDevices*",
    "svm_command_tests": "*KilledAndResumed*:*Interrupt*:*AsInLibsvm*:*FeatureGenes*",
}
CARD_GENOMES = ("S2-C16x2-Pmax-C32x1", "S2-B16x1-Pavg", "S4-D8x2-Pmax", "S2-R16x1-F")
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


def test_row(runner: Runner, binary: Path, pattern: str) -> Row:
    verdicts = run_tests(runner, binary, pattern)
    counts = Counter(verdicts.values())
    text = ", ".join(f"{count} {verdict}" for verdict, count in sorted(counts.items()))
    rest = {name: verdict for name, verdict in sorted(verdicts.items()) if verdict != "passed"}
    # Without a card, all would be skipped.
    return Row(binary.name, text or "no test matches", set(counts) - {"skipped"} == {"passed"}, rest)


def tune(runner: Runner, options: Namespace) -> Rows:
    """First, so that the card is idle, and so that all later processes find one table."""
    outcome = runner.run([options.binaries / "brood", "tune", "--device", options.device])
    yield Row("", "done" if outcome.status == 0 else outcome.ending(), outcome.status == 0)


def tests(runner: Runner, options: Namespace) -> Rows:
    cross_check = [sys.executable, "-m", "pytest", "-qs", "--tb=short", "-p", "no:cacheprovider"]
    cross_check += [
        f"{ROOT}/tests/peer/test_cross_check.py",
        f"--binaries={options.binaries}",
        f"--device={options.device}",
    ]
    binary = options.binaries / ("brood_cpu_tests" if options.device == "cpu" else "brood_gpu_tests")
    with ThreadPoolExecutor(1) as pool:
        crossed = pool.submit(runner.run, cross_check)
        yield test_row(runner, binary, options.filter)
    yield Row("PyTorch cross-check", crossed.result().ending(), crossed.result().status == 0)


def sanitizer(runner: Runner, options: Namespace) -> Rows:
    if options.device == "cpu":
        yield Row("", "skipped: compute-sanitizer needs a GPU")
        return

    def sanitize(tool: str) -> Row:
        command = ["compute-sanitizer", f"--tool={tool}", "--error-exitcode=1", "--print-limit=10"]
        pattern = ":".join(SANITIZED_TESTS[tool])
        outcome = runner.run([*command, options.binaries / "brood_gpu_tests", f"--gtest_filter={pattern}"])
        return Row(tool, outcome.ending(), outcome.status == 0 and "[       OK ]" in outcome.output)

    with ThreadPoolExecutor() as pool:
        yield from pool.map(sanitize, SANITIZED_TESTS)


def commands(runner: Runner, options: Namespace) -> Rows:
    os.environ["BROOD_TEST_DEVICE"] = options.device
    for name, pattern in COMMAND_TESTS.items():
        yield test_row(runner, options.binaries / name, pattern)


def search(runner: Runner, options: Namespace) -> Rows:
    with tempfile.TemporaryDirectory() as folder:
        run = Path(folder, "run")
        words = ["search", data_folder(options), "--out", run, *shlex.split(options.search_options)]
        found = runner.result_of(brood(options, *words))
        text = "{test_accuracy:.2%} on the test set, {evaluations} evaluations, {seconds:.0f} s: {genome}"
        yield Row(options.data.name, text.format(**found), details=found)
        for batch in (1, 256):
            timed = runner.result_of(brood(options, "bench", "predict", run, "--batch", batch))
            text = "{milliseconds_per_batch:.2f} ms, {images_per_second:,.0f} images/s"
            yield Row(f"predicting {batch}", text.format(**timed), details=timed)


def cards(runner: Runner, options: Namespace) -> Rows:
    """Every card passes its self-test, and together they score as the first does alone."""
    found = runner.result_of([options.binaries / "brood", "doctor", "--json"])["devices"]
    names = [one["device"] for one in found if one["device"].startswith(options.device)]
    together = ",".join(names if len(names) > 1 else 2 * names)
    with tempfile.NamedTemporaryFile("w", suffix=".txt") as file:
        print(*CARD_GENOMES, sep="\n", file=file, flush=True)
        command = [options.binaries / "brood", "evaluate", data_folder(options), "--genomes", file.name]
        command += shlex.split("--json --lanes 1 --epochs 1 --train-limit 2000 --validation-limit 500")
        alone, shared = (runner.result_of([*command, "--device", name]) for name in (names[0], together))
    same = alone["results"] == shared["results"]
    yield Row(together, f"{'the same scores as' if same else 'other scores than'} {names[0]} alone", same)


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


# With its limit in seconds.
STAGES: dict[str, tuple[Callable[[Runner, Namespace], Rows], int]] = {
    "tune": (tune, 30),
    "tests": (tests, 180),
    "sanitizer": (sanitizer, 60),
    "commands": (commands, 90),
    "search": (search, 50),
    "cards": (cards, 40),
    "lanes": (lanes, 25),
    "svm": (svm, 400),
    "peer": (peer, 245),
    "accuracy": (accuracy, 240),
}
DEFAULT_STAGES = [name for name in STAGES if name not in ("peer", "accuracy")]
