"""Trained models as users take them away: `brood predict`, ONNX Runtime and PyTorch, from image files."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from load_image import load_image
from PIL import Image
from safetensors import safe_open
from safetensors.numpy import save_file

ROOT = Path(__file__).resolve().parents[2]
CLASSES = ["<script>", "=1+1", 'café, "noir"']
HEIGHT, WIDTH = 19, 22
# Every unit kind and both heads; a stem that drops pixels; a shortcut across a dense unit's slices.
GENOMES = ["S2-C8x2-Pmax-B12x1-R12x1", "D3x2-B9x1-Pavg-D4x2c6-Pmax-R7x1-F", "S1-B8x1"]


class Workshop:
    def __init__(self, folder, config):
        self.folder = folder
        self.command = config.getoption("--binaries").resolve() / "brood"
        self.device = config.getoption("--device")
        self.results = {}

    def brood(self, *words, status=0):
        words = [self.command, *map(str, words)]
        ended = subprocess.run(words, cwd=self.folder, capture_output=True, encoding="utf-8")
        assert ended.returncode == status, ended.stderr
        return ended

    def train(self, genome, data="photos"):
        run = self.folder / f"{data}-{genome}"
        if run not in self.results:
            options = ["--final-epochs", 6, "--batch", 16, "--device", self.device, "--json"]
            self.results[run] = json.loads(
                self.brood("train", data, "--genome", genome, "--out", run, *options).stdout
            )
        return run

    def predict(self, run, *words, device="cpu"):
        return json.loads(self.brood("predict", run, *words, "--device", device, "--json").stdout)[
            "predictions"
        ]

    def logits(self, run, *words):
        rows = self.predict(run, *words, "--logits")
        return np.array([[row[f"logit_{name}"] for name in CLASSES] for row in rows])


def picture(random, label, size=(HEIGHT, WIDTH)):
    """Noise, whose tint tells the class most of the time."""
    tint = np.eye(3)[label] * 30 + random.normal(0, 12, 3) + label * 15
    return Image.fromarray((random.normal(100, 40, (*size, 3)) + tint).clip(0, 255).astype(np.uint8))


@pytest.fixture(scope="module")
def shop(tmp_path_factory, pytestconfig):
    folder = tmp_path_factory.mktemp("deployment")
    random = np.random.default_rng(0)
    for data, mode in ("photos", "RGB"), ("grey", "L"):
        for part in "train", "test":
            for label, name in enumerate(CLASSES):
                (folder / data / part / name).mkdir(parents=True)
                for index in range(30):
                    picture(random, label).convert(mode).save(folder / data / part / name / f"{index}.png")
    images = random.integers(0, 256, (8, 128, 128, 3), np.uint8)
    np.savez(folder / "large.npz", images=images, labels=np.arange(8) % 2)
    (folder / "new").mkdir()
    for index, suffix in enumerate(["png", "jpg", "webp", "bmp", "gif", "JPG", "png"]):
        picture(random, index % 3, (15 + 9 * index, 40)).save(folder / "new" / f"{index}.{suffix}")
    return Workshop(folder, pytestconfig)


@pytest.mark.parametrize(
    ("genome", "data"), [(GENOMES[0], "photos"), (GENOMES[1], "photos"), (GENOMES[2], "grey")]
)
def test_onnx_runtime_gives_the_same_logits(shop, genome, data):
    run = shop.train(genome, data)
    onnx.checker.check_model(run / "model.onnx", full_check=True)
    session = onnxruntime.InferenceSession(run / "model.onnx")
    shape = [3 if data == "photos" else 1, HEIGHT, WIDTH]
    assert session.get_inputs()[0].shape == ["N", *shape]
    metadata = session.get_modelmeta().custom_metadata_map
    assert json.loads(metadata["classes"]) == CLASSES
    assert metadata["resize"] in (ROOT / "examples" / "load_image.py").read_text()

    files = sorted((shop.folder / "new").iterdir())
    images = np.stack([load_image(file, *shape) for file in files]).astype(np.float32)
    for batch in 1, 7:
        theirs = [
            session.run(None, {"images": images[first : first + batch]})[0] for first in range(0, 7, batch)
        ]
        ours = shop.logits(run, "new", "--batch", batch)
        assert ours.std(0).min() > 0.01, "the images have no effect"
        np.testing.assert_allclose(ours, np.concatenate(theirs), rtol=0, atol=1e-3, equal_nan=False)


def test_only_shared_norms_are_left_unfolded(shop):
    def norms(genome):
        nodes = onnx.load(shop.train(genome) / "model.onnx").graph.node
        return [node.op_type for node in nodes].count("BatchNormalization")

    assert (norms(GENOMES[0]), norms(GENOMES[1])) == (0, 5)


@pytest.mark.parametrize("genome", GENOMES[:2])
def test_the_saved_weights_give_the_reported_accuracy(shop, genome):
    run = shop.train(genome)
    rows = shop.predict(run, "photos/test", device=shop.device)
    assert len(rows) == 90
    accuracy = np.mean([Path(row["input"]).parent.name == row["label"] for row in rows])
    assert 0.5 < accuracy < 1
    assert accuracy == pytest.approx(shop.results[run]["test_accuracy"], abs=1e-9)


@pytest.mark.parametrize("genome", GENOMES[:2])
def test_the_examples_in_the_docs(shop, genome, tmp_path, monkeypatch, capsys):
    shutil.copytree(shop.train(genome), tmp_path / "runs" / "pets")
    shutil.copy(shop.folder / "new" / "1.jpg", tmp_path / "rex.jpg")
    monkeypatch.chdir(tmp_path)
    expected = shop.logits(tmp_path / "runs" / "pets", tmp_path / "rex.jpg")
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "deployment.md").read_text(), re.DOTALL)
    assert len(examples) == 2
    for example in examples:
        names = {}
        exec(example, names)
        assert capsys.readouterr().out == CLASSES[expected.argmax()] + "\n"
        np.testing.assert_allclose(names["logits"], expected, rtol=0, atol=1e-3, equal_nan=False)


def test_csv_keeps_names_as_text(shop):
    run = shop.train(GENOMES[0])
    shutil.copy(shop.folder / "new" / "0.png", shop.folder / "=2+2.png")
    inputs = ["=2+2.png", "photos/test"]
    output = shop.brood("predict", run, *inputs, "--probabilities", "--batch", 4, "--device", "cpu").stdout
    header, *rows = csv.reader(output.splitlines())
    assert header == ["input", "label", "probability", *(f"probability_{name}" for name in CLASSES)]
    assert rows[0][0] == "'=2+2.png"
    assert {row[1] for row in rows} == {"<script>", "'=1+1", CLASSES[2]}

    powers = np.exp(shop.logits(run, *inputs))
    probabilities = powers / powers.sum(1, keepdims=True)
    printed = np.array([row[2:] for row in rows], float)
    np.testing.assert_allclose(
        printed, np.c_[probabilities.max(1), probabilities], atol=1e-5, equal_nan=False
    )


def test_every_orientation_gives_the_same_logits(shop, tmp_path):
    upright = picture(np.random.default_rng(1), 0, (30, 50))
    stored = {3: Image.Transpose.ROTATE_180, 6: Image.Transpose.ROTATE_90, 8: Image.Transpose.ROTATE_270}
    stored |= {2: Image.Transpose.FLIP_LEFT_RIGHT, 4: Image.Transpose.FLIP_TOP_BOTTOM}
    stored |= {5: Image.Transpose.TRANSPOSE, 7: Image.Transpose.TRANSVERSE}
    upright.save(tmp_path / "1.png")
    for orientation, turn in stored.items():
        exif = Image.Exif()
        exif[0x112] = orientation
        upright.transpose(turn).save(tmp_path / f"{orientation}.png", exif=exif)
    logits = shop.logits(shop.train(GENOMES[1]), tmp_path)
    assert logits.tolist() == [logits[0].tolist()] * 8


def test_an_unreadable_image_is_named_and_the_rest_are_labelled(shop, tmp_path):
    run = shop.train(GENOMES[0])
    shutil.copytree(shop.folder / "new", tmp_path / "new")
    (tmp_path / "new" / "0.png").write_bytes((shop.folder / "new" / "0.png").read_bytes()[:200])
    (tmp_path / "new" / "._1.jpg").write_bytes(b"litter")
    ended = shop.brood("predict", run, tmp_path, "--json", "--batch", 1, "--device", "cpu", status=2)
    assert "0.png" in ended.stderr and "skipped 1 of 7 files" in ended.stderr
    kept = [row["probability"] for row in json.loads(ended.stdout)["predictions"]]
    assert kept == [row["probability"] for row in shop.predict(run, "new")[1:]]


def test_bad_usage_prints_no_rows(shop, tmp_path):
    run = shop.train(GENOMES[0])
    for words, phrase in [
        ([run, "new", "absent.png"], "absent.png"),
        ([run, tmp_path], "no image files"),
        ([run], "INPUT"),
        ([run, "new", "--batch", 0], "--batch"),
        ([run, "new", "--device", "abacus"], "abacus"),
        ([tmp_path, "new"], "brood resume"),
        (["absent", "new"], "No such file"),
        ([run / "model.onnx", "new"], "model.safetensors"),
        ([run / "run.db", "new"], "not a safetensors file"),
    ]:
        ended = shop.brood("predict", *words, status=2)
        assert phrase in ended.stderr and not ended.stdout


def test_a_model_saved_again_by_safetensors_works_unless_it_is_damaged(shop, tmp_path):
    run = shop.train(GENOMES[0])
    with safe_open(run / "model.safetensors", framework="np") as file:
        metadata, weights = file.metadata(), file.get_tensors()
    path = tmp_path / "model.safetensors"

    def refusal():
        ended = shop.brood("predict", path, "new", "--device", "cpu", status=2)
        assert str(path) in ended.stderr
        return ended.stderr

    save_file(weights, path, metadata)
    assert shop.predict(path, "new") == shop.predict(run, "new")
    path.write_bytes(path.read_bytes()[:-100])
    assert "cut short" in refusal()
    weights["classifier.bias"] = weights["classifier.bias"] + 1
    save_file(weights, path, metadata)
    assert "checksum" in refusal()

    del metadata["checksum"]
    save_file(weights, path, metadata)
    np.testing.assert_allclose(
        shop.logits(path, "new"), shop.logits(run, "new") + 1, atol=1e-4, equal_nan=False
    )
    save_file(weights, path, metadata | {"genome": "S2-C8x2-Pmax-B12x1-R12x2"})
    assert "lacks tensor units.4.blocks.1" in refusal()
    save_file(
        weights | {"classifier.weight": np.full_like(weights["classifier.weight"], 3e38)}, path, metadata
    )
    assert "overflows" in shop.brood("predict", path, "new", "--device", "cpu", status=2).stderr


def test_memory_does_not_grow_with_the_images(shop, tmp_path):
    """2,400 of these images are 115 MB of pixels."""
    picture(np.random.default_rng(0), 0).save(tmp_path / "one.png")
    run = shop.train("S4-C4x1", "large.npz")
    words = [
        shop.command,
        "predict",
        run,
        *[tmp_path / "one.png"] * 3600,
        "--batch",
        "8",
        "--logits",
        "--device=cpu",
    ]
    peaks = []
    unheld = os.environ | {"ASAN_OPTIONS": "quarantine_size_mb=0"}  # the sanitizer keeps freed memory
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=unheld) as process:
        # The rows still to come are more than the pipe holds, so the process is alive at both readings.
        for rows in 100, 2400:
            assert all(process.stdout.readline() for _ in range(rows))
            status = Path(f"/proc/{process.pid}/status").read_text()
            peaks.append(int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]))
        assert len(process.stdout.readlines()) == 1101
    assert peaks[1] - peaks[0] < 20_000


def test_resume_restores_a_missing_onnx_file(shop, tmp_path):
    run = shutil.copytree(shop.train(GENOMES[0]), tmp_path / "run")
    written = (run / "model.onnx").read_bytes()
    (run / "model.onnx").unlink()
    shop.brood("resume", run, "--device", shop.device)
    assert (run / "model.onnx").read_bytes() == written


def test_the_benchmark_runs(shop, tmp_path):
    options = ["--models", "B4x1:1x8x8", "--batches", "3", "--seconds", "0", "--repeats", "1"]
    words = [sys.executable, ROOT / "apps" / "peer" / "bench_predict.py", tmp_path, "--brood", shop.command]
    row = subprocess.run([*words, *options], check=True, capture_output=True, text=True).stdout.splitlines()[
        -1
    ]
    assert row.startswith("| `B4x1` 1x8x8 | 3 |")
    assert len(re.findall(r"\(\d+\.\d+\)", row)) == 3
