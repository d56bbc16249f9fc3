"""An SVM's exported files, as ONNX Runtime and LIBSVM's tools read them."""

import json
import shutil
import subprocess
import sys

import numpy as np
import onnx
import onnxruntime
import pytest
from conftest import ROOT

COLOURS = ["blue", "green", "red"]


@pytest.fixture
def brood(request, tmp_path):
    def run(*arguments):
        command = [request.config.getoption("binaries") / "brood", *map(str, arguments), "--json"]
        return json.loads(subprocess.run(command, cwd=tmp_path, check=True, stdout=subprocess.PIPE).stdout)

    return run


def write_table(path, classes, seed, colours=COLOURS):
    """Returns the table as the ONNX model takes it."""
    random = np.random.default_rng(seed)
    labels = np.arange(200) % classes
    table = np.ones((200, 4), np.float32)
    table[:, 0] = np.round(1000 + 50 * (labels + random.normal(size=200)))
    table[:, 2] = (labels + random.integers(2, size=200)) % len(colours)
    table[:, 3] = np.round(8 * (labels % 2 + random.normal(size=200))) / 8
    table[::7, 0] = table[::11, 2] = np.nan
    lines = ["a,same,class,colour,b"]
    for (a, same, colour, b), label in zip(table, labels, strict=True):
        lines.append(f"{a},{same},{10 * label},{'' if np.isnan(colour) else colours[int(colour)]},{b}")
    path.write_text("\n".join(lines))
    return table


@pytest.mark.parametrize(("kernel", "classes"), [("radial", 2), ("polynomial", 3), ("mixed", 4)])
def test_exports_predict_as_brood_does(brood, tmp_path, kernel, classes):
    write_table(tmp_path / "train.csv", classes, 1)
    table = write_table(tmp_path / "new.csv", classes, 2, [*COLOURS, "unseen"])
    options = f"--kernel {kernel} --generations 1 --population 3 --c-range 0.5..5 --gene-bits 16"
    best = brood("svm", "train.csv", "--out", "run", *options.split())["best"]
    rows = brood("predict", "run", "new.csv", "--features", "new.features")["predictions"]
    expected = [row["label"] for row in rows]
    assert len(set(expected)) == classes

    onnx.checker.check_model(tmp_path / "run/model.onnx", full_check=True)
    session = onnxruntime.InferenceSession(tmp_path / "run/model.onnx")
    metadata = session.get_modelmeta().custom_metadata_map
    labels, votes, decisions = session.run(["label", "votes", "decisions"], {"table": table})
    assert list(labels) == expected
    assert [json.loads(metadata["classes"])[index] for index in votes.argmax(1)] == expected
    assert decisions.shape == (200, classes * (classes - 1) // 2)
    assert json.loads(metadata["columns"])[2]["categories"] == COLOURS

    assert (tmp_path / "run/model.libsvm").exists() == (best["p"] in (0, 1)) == (kernel != "mixed")
    if kernel != "mixed" and shutil.which("svm-predict"):
        subprocess.run(["svm-predict", "new.features", "run/model.libsvm", "out"], cwd=tmp_path, check=True)
        assert (tmp_path / "out").read_text().split() == expected


needs_libsvm = pytest.mark.skipif(not shutil.which("svm-scale"), reason="LIBSVM's tools are not installed")


def write_sparse(path):
    points = np.random.default_rng(3).integers(0, 9, size=(60, 2))
    path.write_text("".join(f"{1 if x > y else -1:+} 1:{100 * x} 2:5 4:{y}\n" for x, y in points))


@needs_libsvm
def test_libsvm_scales_a_sparse_file_by_the_range_file(brood, tmp_path):
    write_sparse(tmp_path / "data")
    brood("svm", "data", "--out", "run", "--generations", 1)
    expected = [int(row["label"]) for row in brood("predict", "run", "data")["predictions"]]
    script = "svm-scale -r run/model.range data >scaled && svm-predict scaled run/model.libsvm out"
    subprocess.run(script, shell=True, cwd=tmp_path, check=True)
    assert [int(label) for label in (tmp_path / "out").read_text().split()] == expected


@pytest.mark.parametrize("first_index", [0, 1])
def test_a_model_of_word_counts_stays_sparse_in_every_export(brood, tmp_path, first_index):
    random = np.random.default_rng(4)
    labels = np.arange(240) % 3
    rates = np.where(np.arange(1200) % 12 == labels[:, None], 0.12, 0.03)
    counts = random.poisson(rates).astype(np.float32)
    lines = [
        f"{label} " + " ".join(f"{index + first_index}:{row[index]}" for index in row.nonzero()[0]) + "\n"
        for label, row in zip(labels, counts, strict=True)
    ]
    (tmp_path / "train").write_text("".join(lines[:180]))
    (tmp_path / "new").write_text("".join(lines[180:]))
    result = brood("svm", "train", "--out", "run", "--generations", 1, "--test", "new")
    expected = [row["label"] for row in brood("predict", "run", "new", "--features", "own")["predictions"]]
    assert np.mean(np.array(expected, int) == labels[180:]) == result["test_accuracy"] > 0.7
    dense_bytes = 4 * result["support_vectors"] * result["features"]
    assert (tmp_path / "run/model.safetensors").stat().st_size < dense_bytes / 2

    onnx.checker.check_model(tmp_path / "run/model.onnx", full_check=True)
    session = onnxruntime.InferenceSession(tmp_path / "run/model.onnx")
    assert list(session.run(["label"], {"table": counts[180:]})[0]) == expected

    assert (tmp_path / "run/model.range").exists() == (first_index == 1)
    if shutil.which("svm-scale"):
        scale = "svm-scale -r run/model.range new" if first_index == 1 else "cat own"
        script = f"{scale} >scaled && svm-predict scaled run/model.libsvm out"
        subprocess.run(script, shell=True, cwd=tmp_path, check=True)
        assert (tmp_path / "out").read_text().split() == expected


@needs_libsvm
def test_the_benchmark_runs_both_sides(request, tmp_path):
    write_sparse(tmp_path / "data")
    command = [sys.executable, ROOT / "apps/peer/svm_grid.py", tmp_path / "data", "--splits", "1"]
    command += ["--brood", request.config.getoption("binaries") / "brood"]
    words = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.split()
    accuracies = [float(words[index + 1]) for index, word in enumerate(words) if word == "%"]
    assert len(accuracies) == 4
    assert min(accuracies) >= 85
