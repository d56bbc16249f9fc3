"""`brood compare` and `brood tabulate`, and searches in a replay table, as a user runs them."""

import csv
import io
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from tiny_runs import MACHINES, NETWORKS, SPACE, TRAINING, Brood

TABLE = Path(__file__).resolve().parents[2] / "replay" / "fashion-mnist.replay"


@pytest.fixture
def brood(request, tmp_path) -> Brood:
    return Brood(request.config, tmp_path)


def replications(brood: Brood, run: str) -> list[dict]:
    return list(csv.DictReader(io.StringIO(brood.text(f"{run}/replications.csv"))))


def scores(brood: Brood, run: str) -> int:
    with closing(sqlite3.connect(brood.folder / run / "run.db")) as database:
        return database.execute("SELECT count(*) FROM evaluations").fetchone()[0]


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
        trial = [
            row for row in replications(brood, "all") if (row["variant"], row["replication"]) == (value, "1")
        ]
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
    assert shared["evaluations"] == scores(brood, "shared") == 3 * shared["budget"]
    assert (shared["pairs"][0]["p_value"], shared["pairs"][0]["p_holm"]) == (1, 1)
    assert "caveat" not in shared

    apart = brood.json(f"compare {command} --vary {different} --replications 3 --out apart")
    assert apart["evaluations"] == scores(brood, "apart") == 6 * apart["budget"]
    assert different.split("=")[0] in apart["caveat"]


def test_the_population_suits_the_budget(brood):
    budget = "--evaluations 30 --replications 2"
    brood.run(f"compare search images {SPACE} {TRAINING} --vary seed=1,2 {budget} --out run")
    assert {row["evaluations"] for row in replications(brood, "run") if row["generation"] == "0"} == {"6"}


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
    final = {(row["variant"], row["replication"]): float(row["best"]) for row in replications(brood, "run")}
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
    assert replications(brood, "run")[0]["variant"] == "'@<script>,a"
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


def test_a_table_holds_what_training_gives(brood):
    command = f"tabulate images {SPACE} {TRAINING} --note credit"
    assert brood.json(f"{command} --out whole")["genomes"] == 3 + 3 * 4 + 3 * 15
    text = brood.text("whole/table.replay")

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
