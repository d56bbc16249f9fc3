"""`brood compare` and `brood tabulate`, and searches in a replay table, as a user runs them."""

import csv
import io
import json
import math
import random
import signal
import sqlite3
import struct
import subprocess
import time
from contextlib import closing
from pathlib import Path

import pytest

TABLE = Path(__file__).resolve().parents[2] / "replay" / "fashion-mnist.replay"
SPACE = "--units C4/8x1,B4x1,Pmax --stems 1 --length 1..3 --initial-length 1..3 --pools 0..1 --max-flops 0"
TRAINING = "--epochs 2 --batch 16 --validation-share 0.3 --test-share 0 --flip false"
NETWORKS = f"images {SPACE} {TRAINING} --population 3 --generations 3 --finalists 0 --final-epochs 1"
MACHINES = "rings.csv --population 6 --generations 4 --folds 4"


class Brood:
    def __init__(self, config: pytest.Config, folder: Path):
        self.program = config.getoption("--binaries").resolve() / "brood"
        self.device = config.getoption("--device")
        self.folder = folder

    def words(self, line: str, *more: str) -> list[str]:
        device = ["--device", self.device] if "--out" in line else []
        return [str(self.program), *line.split(), *more, *device]

    def run(self, line: str, *more: str, status: int = 0) -> subprocess.CompletedProcess:
        ended = subprocess.run(
            self.words(line, *more), cwd=self.folder, capture_output=True, text=True, check=False
        )
        assert ended.returncode == status, ended.stderr
        return ended

    def json(self, line: str, *more: str) -> dict:
        return json.loads(self.run(line, *more, "--json").stdout)

    def history(self, run: str) -> list[dict]:
        return list(csv.DictReader(io.StringIO(self.run(f"history {run}").stdout)))

    def text(self, path: str) -> str:
        return (self.folder / path).read_text()

    def rows(self, run: str) -> list[dict]:
        return list(csv.DictReader(io.StringIO(self.text(f"{run}/replications.csv"))))

    def scores(self, run: str) -> int:
        path = self.folder / run / "run.db"
        if not path.exists():
            return 0
        with closing(sqlite3.connect(path, timeout=30)) as database:
            return database.execute("SELECT count(*) FROM evaluations").fetchone()[0]

    def kill_after_a_score(self, line: str, run: str) -> None:
        with subprocess.Popen(self.words(f"{line} --out {run}"), cwd=self.folder) as process:
            while process.poll() is None and self.scores(run) == 0:
                time.sleep(0.002)
            process.kill()
        assert process.returncode == -signal.SIGKILL


@pytest.fixture
def brood(request, tmp_path) -> Brood:
    draw = random.Random(0)
    lines = ["x,y,ring"]
    for row in range(120):
        radius, angle = row % 2 + 1.5 * draw.random(), draw.uniform(0, math.tau)
        lines.append(f"{radius * math.cos(angle):.3f},{radius * math.sin(angle):.3f},ring{row % 2}")
    (tmp_path / "rings.csv").write_text("\n".join(lines))

    count = 150
    pixels = bytes(image % 3 * 12 + draw.randrange(200) for image in range(count) for _ in range(64))
    (tmp_path / "images").mkdir()
    (tmp_path / "images/train-images-idx3-ubyte").write_bytes(struct.pack(">4i", 0x803, count, 8, 8) + pixels)
    (tmp_path / "images/train-labels-idx1-ubyte").write_bytes(
        struct.pack(">2i", 0x801, count) + bytes(image % 3 for image in range(count))
    )
    return Brood(request.config, tmp_path)


@pytest.mark.parametrize(
    ("command", "option", "values"),
    [
        (f"svm {MACHINES}", "mutation", "fixed,dynamic"),
        (f"svm {MACHINES}", "folds", "3,5"),
        (f"search {NETWORKS}", "algorithm", "samunet,random"),
        (f"search {NETWORKS}", "epochs", "1,3"),
        (f"search {NETWORKS}", "image-size", "4,8"),
        (f"search {TABLE} --population 5 --generations 4", "algorithm", "ga,random"),
    ],
)
def test_each_trial_is_the_search_that_its_seed_gives_alone(brood, command, option, values):
    brood.run(f"compare {command} --vary {option}={values} --replications 2 --out all")
    for value in values.split(","):
        trial = [row for row in brood.rows("all") if (row["variant"], row["replication"]) == (value, "1")]
        brood.run(f"{command} --{option} {value} --seed {trial[0]['seed']} --out alone-{value}")
        history = brood.history(f"alone-{value}")
        assert trial[-1]["generation"] == history[-1]["generation"]
        for row in trial:
            born = [one for one in history if int(one["generation"]) <= int(row["generation"])]
            assert float(row["best"]) == max(float(one["fitness"]) for one in born)
            assert int(row["evaluations"]) == len(born)


@pytest.mark.parametrize(
    ("command", "same", "different"),
    [
        (f"svm {MACHINES}", "tournament=2,2", "folds=3,4"),
        (f"search {NETWORKS}", "survival=best,best", "epochs=1,2"),
    ],
)
def test_scores_are_shared_only_if_they_mean_the_same(brood, command, same, different):
    shared = brood.json(f"compare {command} --vary {same} --replications 3 --out shared")
    assert shared["evaluations"] == brood.scores("shared") == 3 * shared["budget"]
    assert (shared["pairs"][0]["p_value"], shared["pairs"][0]["p_holm"]) == (1, 1)
    assert "caveat" not in shared

    apart = brood.json(f"compare {command} --vary {different} --replications 3 --out apart")
    assert apart["evaluations"] == brood.scores("apart") == 6 * apart["budget"]
    assert different.split("=")[0] in apart["caveat"]


@pytest.mark.parametrize(
    "command",
    [
        f"compare svm {MACHINES} --vary elitism=0,1 --replications 40",
        f"compare search {NETWORKS} --vary algorithm=ga,random --replications 12",
    ],
)
def test_killed_and_resumed_equals_uninterrupted(brood, command):
    whole = brood.json(f"{command} --lanes 2 --out whole")
    brood.kill_after_a_score(f"{command} --lanes 1", "killed")
    brood.run("report killed")
    assert "has not finished" in brood.text("killed/report.html")
    resumed = brood.json("resume killed")
    assert brood.text("killed/replications.csv") == brood.text("whole/replications.csv")
    assert (resumed["pairs"], resumed["evaluations"]) == (whole["pairs"], whole["evaluations"])
    assert "has not finished" not in brood.text("killed/report.html")


def test_more_replications_can_be_added(brood):
    command = f"compare svm {MACHINES} --vary algorithm=ga,random,grid"
    brood.run(f"{command} --replications 5 --out whole")
    brood.run(f"{command} --replications 2 --out part")
    brood.run("resume part --replications 5")
    assert brood.text("part/replications.csv") == brood.text("whole/replications.csv")
    assert "already ended 5" in brood.run("resume part --replications 3", status=2).stderr

    (brood.folder / "rings.csv").write_text(brood.text("rings.csv") + "\n0,0,ring0")
    assert "has changed" in brood.run("resume part", status=2).stderr


def test_the_figures_follow_from_the_file(brood):
    result = brood.json(
        f"compare search {TABLE} --vary algorithm=samunet,ga,random --evaluations 40 --out run"
    )
    final = {(row["variant"], row["replication"]): float(row["best"]) for row in brood.rows("run")}
    assert len(final) == 3 * 30
    for pair in result["pairs"]:
        differences = [final[pair["a"], str(index)] - final[pair["b"], str(index)] for index in range(30)]
        assert pair["difference"] == pytest.approx(sum(differences) / 30)
        assert pair["wins"] == sum(difference > 0 for difference in differences)
    least = min(result["pairs"], key=lambda pair: pair["p_value"])
    assert least["p_holm"] == pytest.approx(min(3 * least["p_value"], 1))
    assert brood.text("run/report.html").count("class='band ") == 2 * 3


def test_a_name_stays_text(brood):
    brood.run(
        f"compare svm {MACHINES} --replications 2 --out run", "--variant", "@<script>,a:", "--variant", "b:"
    )
    assert brood.rows("run")[0]["variant"] == "'@<script>,a"
    assert "<script>" not in brood.text("run/report.html")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (f"compare svm {MACHINES}", "two variants"),
        (f"compare svm {MACHINES} --vary elitism=0,1 --replications 1", "--replications"),
        (f"compare svm {MACHINES} --vary label=ring,absent", "absent"),
        (f"compare search {NETWORKS} --vary seed=1,2 --time-budget 1m", "equal evaluations"),
        (f"compare search {TABLE} --vary epochs=1,2", "has decided"),
        (f"tabulate images {TRAINING}", "million"),
    ],
)
def test_a_refusal_writes_nothing(brood, command, cause):
    assert cause in brood.run(f"{command} --out run", status=2).stderr
    assert not (brood.folder / "run").exists()


def test_a_variant_that_always_fails_is_named(brood):
    ended = brood.run(f"compare search {NETWORKS} --muon-rate 0 --vary rate=0.1,1e30 --out run", status=1)
    assert "rate=1e30" in ended.stderr
    assert "diverged" in ended.stderr


def test_a_table_holds_what_training_gives_and_can_be_resumed(brood):
    command = f"tabulate images {SPACE} {TRAINING} --note credit"
    assert brood.json(f"{command} --out whole")["genomes"] == 3 + 3 * 4 + 3 * 15
    brood.kill_after_a_score(command, "killed")
    brood.run("resume killed")
    text = brood.text("whole/table.replay")
    assert brood.text("killed/table.replay") == text

    rows = list(csv.DictReader(io.StringIO(text.split("\n\n")[1])))[::12]
    (brood.folder / "genomes").write_text("\n".join(row["genome"] for row in rows))
    trained = brood.json(f"evaluate images --genomes genomes {TRAINING} --device {brood.device}")["results"]
    assert [float(row["accuracy"]) for row in rows] == pytest.approx(
        [one["accuracy"] for one in trained], abs=1e-6
    )
    assert brood.json("search whole/table.replay --out replayed")["evaluations"] == 6


def test_a_replayed_search_can_be_extended_up_to_a_tenth(brood):
    whole = brood.json(f"search {TABLE} --out whole")
    rows = list(csv.DictReader(io.StringIO(TABLE.read_text().split("\n\n")[1])))
    assert whole["evaluations"] == len(rows) // 10
    assert whole["rank"] == 1 + sum(float(row["accuracy"]) > whole["validation_accuracy"] for row in rows)

    brood.run(f"search {TABLE} --generations 2 --out part")
    brood.run("resume part --generations 500")
    assert brood.history("part") == brood.history("whole")
