"""report.html of real runs, as headless Chromium shows it."""

import base64
import csv
import io
import json
import os
import random
import re
import shlex
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright
from tiny_images import write_class_folders

CLASSES = ["\"'&amp; {} 猫", "<img src=x onerror=alert(1)>", "<script>"]
DATA = 'it\'s <b>my $(touch owned) "data"'
TRAINING = shlex.split("--device cpu --batch 16 --final-epochs 6 --seed 3")
SEARCH = TRAINING + shlex.split(
    "--designs 0 --population 5 --generations 4 --finalists 2 --epochs 2 --length 2..5 --initial-length 2..4"
    " --pools 0..2 --units B8/16x1,R8x1,D4x1..2,Pmax,Pavg --max-flops 0 --validation-share 0.3"
)

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")

# What a reader would notice: a page wider than its window, a broken image, labels that collide, faint text.
FLAWS = """() => {
  const flaws = [];
  if (document.documentElement.scrollWidth > innerWidth) flaws.push('the page is too wide');
  for (const image of document.images) if (!image.naturalWidth) flaws.push('broken: ' + image.alt);
  for (const chart of document.querySelectorAll('svg.chart')) {
    const labels = [...chart.querySelectorAll('text')]
      .map(text => [text.textContent, text.getBoundingClientRect()]);
    labels.forEach(([one, a], index) => labels.slice(0, index).forEach(([other, b]) => {
      if (a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom)
        flaws.push(`${one} hits ${other}`);
    }));
  }
  const luminance = colour => colour.match(/[\\d.]+/g).slice(0, 3)
    .reduce((sum, value, channel) => sum + [.2126, .7152, .0722][channel] * (value / 255) ** 2.2, .05);
  for (const text of document.querySelectorAll('h1, h1 b, h2, .caption, th, footer')) {
    const behind = getComputedStyle(text.closest('section') ?? document.body).backgroundColor;
    const ratio = luminance(getComputedStyle(text).color) / luminance(behind);
    if (Math.max(ratio, 1 / ratio) < 4.5) flaws.push('faint: ' + text.textContent);
  }
  return flaws;
}"""


@pytest.fixture(scope="module")
def brood(request):
    def call(*words):
        ended = subprocess.run([call.path, *map(str, words), "--json"], capture_output=True, text=True)
        assert ended.returncode == 0, ended.stderr
        return json.loads(ended.stdout)

    call.path = request.config.getoption("--binaries").resolve() / "brood"
    return call


@pytest.fixture(scope="module")
def show():
    """Opens a run's report, after checking what must hold for every report."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(offline=True)
        complaints = []
        page.on("console", lambda message: complaints.append(message.text))
        page.on("request", lambda request: request.is_navigation_request() or complaints.append(request.url))

        def open_report(run):
            page.goto((run / "report.html").as_uri())
            backgrounds = []
            for scheme, width in [("dark", 380), ("light", 1280)]:
                page.emulate_media(color_scheme=scheme)
                page.set_viewport_size({"width": width, "height": 900})
                assert page.evaluate(FLAWS) == []
                backgrounds.append(page.evaluate("getComputedStyle(document.body).backgroundColor"))
            assert [int(re.findall(r"\d+", colour)[0]) > 128 for colour in backgrounds] == [False, True]
            assert complaints == []
            assert page.locator("script, [onerror]").count() == 0
            assert not re.search(
                r"(?<![a-z])(nan|inf)(?![a-z])", re.sub(r"base64,[^\"]*", "", page.content())
            )
            return page

        yield open_report


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    root = tmp_path_factory.mktemp("report") / DATA
    write_class_folders(root / "train", CLASSES, 100)
    for name in CLASSES:
        (root / "test" / name).mkdir(parents=True)
        for index in range(30):
            (root / "train" / name / f"{index}.png").rename(root / "test" / name / f"{index}.png")
    (root / "train/<script>/<i>empty.png").touch()
    shutil.copy(root / "train/<script>/50.png", root / "train/<script>/<i>copy.png")
    return root


@pytest.fixture(scope="module")
def search(brood, data):
    """The folder of a finished search, and what the command printed."""
    run = data.parent / "<u>run"
    return run, brood("search", data, "--out", run, *SEARCH)


def births(brood, run):
    """The history, without the race."""
    return [one for one in brood("history", run)["history"] if not one.get("round")]


def card(page, title):
    return page.locator("section", has=page.get_by_role("heading", name=title, exact=True))


def cells(table):
    return table.locator("tr").evaluate_all(
        "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    )


def dots(chart, series):
    """Each dot's tip, and its height in percent as read from the labels of the axis."""
    ticks = chart.locator("text.end").evaluate_all(
        "all => all.map(t => [+t.getAttribute('y'), parseFloat(t.textContent)])"
    )
    percent = np.poly1d(np.polyfit(*zip(*ticks, strict=True), 1))
    found = chart.locator(f"g[aria-label='{series}'] > *").evaluate_all(
        "all => all.map(dot => [dot.textContent, dot.getAttribute('cy')])"
    )
    return {tip.split(": ")[0]: y and percent(float(y)) for tip, y in found}


@contextmanager
def edited_copy(brood, run, copy):
    """Gives the database of a copy of the run, and then writes the copy's report."""
    copy.mkdir(exist_ok=True)
    shutil.copy(run / "run.db", copy)
    with closing(sqlite3.connect(copy / "run.db")) as database, database:
        yield database
        database.execute("UPDATE checksum SET value = NULL")
    brood("report", copy)


def test_a_search_ends_with_a_report_of_its_result(show, search):
    run, result = search
    page = show(run)
    assert result["report"] == str(run / "report.html")
    assert page.inner_text("h1") == (
        f"The search found a network of {result['parameters']:,} parameters that classifies "
        f"{result['test_accuracy']:.2%} of 90 test images from {DATA} correctly."
    )
    assert page.locator(".notice").count() == 0
    units = card(page, "The winning network").locator("code").all_inner_texts()
    assert units == ["image", *result["genome"].split("-"), "classifier"]
    for title in ["Mutation strategies", "Learning curve"]:
        assert card(page, title).locator("g.line path").first.evaluate("path => path.getTotalLength()") > 300
    assert f"{result['validation_accuracy']:.2%}" in page.inner_text(".figures")
    assert cells(card(page, "Race of the finalists"))[1][0] == result["genome"].replace("-", "")
    assert "final training" in card(page, "Where the time went").inner_text()


def test_the_charts_agree_with_the_history(brood, show, search):
    page = show(search[0])
    history = births(brood, search[0])
    for title, key in [("Fitness by generation", "fitness"), ("Accuracy against size", "accuracy")]:
        heights = dots(card(page, title), "each network")
        assert heights.keys() == {one["genome"] for one in history}
        on_axis = [one for one in history if heights[one["genome"]] is not None]
        assert len(on_axis) >= 0.75 * len(history)
        for one in on_axis:
            assert heights[one["genome"]] == pytest.approx(100 * one[key], abs=0.1)

    points = {(one["parameters"], -one["accuracy"]) for one in history}
    front = {a for a in points if not any(b != a and b[0] <= a[0] and b[1] <= a[1] for b in points)}
    listed = [row[0] for row in cells(card(page, "Accuracy against size"))[1:]]
    by_genome = {one["genome"]: (one["parameters"], -one["accuracy"]) for one in history}
    assert [by_genome[genome] for genome in listed] == sorted(front)


def test_the_ancestry_follows_the_parents(brood, show, search, tmp_path):
    history = {one["genome"]: one for one in births(brood, search[0])}
    youngest = list(history)[-1]
    with edited_copy(brood, search[0], tmp_path) as database:
        database.execute("UPDATE result SET genome = ?", [youngest])
    page = show(tmp_path)

    def line(genome):
        return [*line(history[genome]["parent"]), genome] if genome else []

    def family(genome):
        return (
            {genome} | family(history[genome]["parent"]) | family(history[genome]["mate"])
            if genome
            else set()
        )

    rows = cells(card(page, "Line of descent"))[1:]
    assert [row[1] for row in rows] == [genome.replace("-", "") for genome in line(youngest)]
    assert dots(card(page, "Ancestry"), "").keys() == family(youngest)


def test_the_matrix_and_the_mistakes_are_those_of_the_model(brood, show, search, data):
    page = show(search[0])
    predictions = brood("predict", search[0], data / "test", "--device", "cpu")["predictions"]
    pairs = {Path(one["input"]): (Path(one["input"]).parent.name, one["label"]) for one in predictions}
    matrix = card(page, "Confusion matrix")
    names = matrix.locator("th[scope=row]").evaluate_all("all => all.map(th => th.title)")
    assert sorted(names) == CLASSES
    for actual, row in zip(names, cells(matrix)[1:], strict=True):
        expected = [list(pairs.values()).count((actual, predicted)) for predicted in names]
        assert [int(cell or 0) for cell in row[1:-1]] == expected

    by_pixels = {Image.open(file).tobytes(): pair for file, pair in pairs.items()}
    images = card(page, "Some mistakes").locator("img").evaluate_all("all => all.map(i => [i.src, i.alt])")
    assert images
    for source, description in images:
        image = Image.open(io.BytesIO(base64.b64decode(source.split(",")[1], validate=True)))
        actual, predicted = by_pixels[image.tobytes()]
        assert image.size == (10, 8)
        assert actual != predicted
        assert description == f"{actual}, taken for {predicted}"


def test_the_audit_names_what_was_skipped_or_copied(show, search):
    audit = card(show(search[0]), "Audit of the data")
    assert audit.locator("dt").all_inner_texts() == CLASSES
    for phrase in [
        "Skipped files (1)",
        "<script>/<i>empty.png",
        "identical images (1)",
        "<script>/<i>copy.png",
    ]:
        assert phrase in audit.text_content()


def assert_repeats(brood, page, run):
    path = f"{brood.path.parent}:{os.environ['PATH']}"
    subprocess.run(
        page.inner_text("pre"), shell=True, check=True, cwd=run.parent, env=os.environ | {"PATH": path}
    )
    again = run.with_name(run.name + "-again")
    assert (again / "model.safetensors").read_bytes() == (run / "model.safetensors").read_bytes()
    assert brood("history", again) == brood("history", run)
    assert not (run.parent / "owned").exists()


def test_a_shell_repeats_the_search_from_the_command_shown(brood, show, search):
    assert_repeats(brood, show(search[0]), search[0])


def test_an_extended_search_is_repeated_as_it_was_first_planned(brood, show, data, tmp_path):
    brood("search", data, "--out", tmp_path / "run", "--work", "2e9", *TRAINING)
    generations = births(brood, tmp_path / "run")[-1]["generation"] + 1
    brood("resume", tmp_path / "run", "--generations", generations + 2)
    assert_repeats(brood, show(tmp_path / "run"), tmp_path / "run")


def test_a_training_has_a_report_too(brood, show, data, tmp_path):
    settings = tmp_path / "shared.toml"
    settings.write_text("population = 3\nrate = 0.05\n")
    result = brood(
        "train",
        data,
        "--genome",
        "C8x1-Pmax-D4x2-F",
        "--config",
        settings,
        "--out",
        tmp_path / "run",
        *TRAINING,
    )
    page = show(tmp_path / "run")
    assert f"{result['test_accuracy']:.2%}" in page.inner_text("h1")
    titles = page.locator("h2").all_inner_texts()
    assert "Learning curve" in titles
    assert "Fitness by generation" not in titles
    assert_repeats(brood, page, tmp_path / "run")


def test_a_killed_search_has_a_report_without_its_data(brood, show, data, tmp_path):
    own_data, run = shutil.copytree(data, tmp_path / "data"), tmp_path / "run"
    with subprocess.Popen(
        [brood.path, "search", own_data, "--out", run, *SEARCH, "--generations", "9999"]
    ) as process:
        try:
            while not (run / "run.db").exists() or len(births(brood, run)) < 7:
                assert process.poll() is None
                time.sleep(0.05)
        finally:
            process.kill()
    shutil.rmtree(own_data)
    brood("report", run)
    page = show(run)
    best = max(births(brood, run), key=lambda one: (one["fitness"], -one["parameters"]))["accuracy"]
    assert f"validation accuracy of {best:.2%}" in page.inner_text("h1")
    assert f"brood resume {run}" in page.inner_text(".notice")
    assert "Confusion matrix" not in page.locator("h2").all_inner_texts()


@pytest.mark.parametrize("failing", ["rowid % 2 = 0", "true"])
def test_failures_are_counted_and_never_drawn(brood, show, search, tmp_path, failing):
    with edited_copy(brood, search[0], tmp_path) as database:
        database.execute("DELETE FROM result")
        database.execute(
            "UPDATE evaluations SET status = 'diverged', cause = '<i>overflow',"
            f" fitness = NULL, accuracy = NULL, loss = NULL WHERE {failing}"
        )
    failed = [one["genome"] for one in births(brood, tmp_path) if one["status"] != "ok"]
    page = show(tmp_path)
    assert cells(card(page, "Failures"))[1:] == [["diverged", str(len(failed)), failed[0] + "<i>overflow"]]
    drawn = {tip.split(": ")[0] for tip in page.locator("svg title").all_text_contents()}
    assert not drawn & set(failed)
    assert bool(drawn) == (failing != "true")


def test_a_thousand_classes_and_thousands_of_networks_stay_readable_and_small(brood, show, search, tmp_path):
    draw = random.Random(0)
    names = [f"n{label:08} a rather long name for a class, number {label}" for label in range(1000)]
    genomes = [f"B{8 + index % 100}x1-Pmax-R{8 + index // 100}x2" for index in range(6000)]
    with edited_copy(brood, search[0], tmp_path) as database:
        audit = json.loads(database.execute("SELECT value FROM facts WHERE name = 'audit'").fetchone()[0])
        audit["classes"] = [
            {"name": name, "training": draw.randrange(1300), "validation": 0, "test": 50} for name in names
        ]
        database.executemany(
            "REPLACE INTO facts VALUES (?, ?)", [("classes", json.dumps(names)), ("audit", json.dumps(audit))]
        )
        database.executescript("DELETE FROM confusion; DELETE FROM individuals; DELETE FROM survivors")
        confusion = [
            (label, (label + step) % 1000, 1 if step else 40) for label in range(1000) for step in range(11)
        ]
        database.executemany("INSERT INTO confusion VALUES (?, ?, ?)", [*confusion, (987, 123, 33)])
        for index, genome in enumerate(genomes):
            generation, place = divmod(index, 20)
            parents = (
                draw.sample(genomes[20 * generation - 20 : 20 * generation], 2) if generation else ["", ""]
            )
            accuracy = draw.betavariate(5 + generation / 10, 3)
            database.execute(
                "INSERT INTO individuals VALUES (?, ?, '', ?, ?, ?, 'add')",
                [generation, place, genome, *parents],
            )
            database.execute("INSERT INTO survivors VALUES (?, ?, ?)", [generation, place, genome])
            database.execute(
                "INSERT INTO evaluations"
                " (conditions, genome, status, fitness, accuracy, parameters, flops, seconds, cause)"
                " VALUES ('', ?, 'ok', ?, ?, ?, ?, 1, '')",
                [genome, accuracy, accuracy, int(10 ** draw.uniform(3, 7)), int(10 ** draw.uniform(6, 9))],
            )
        database.execute("UPDATE result SET genome = ?", [genomes[-1]])
    page = show(tmp_path)
    assert (tmp_path / "report.html").stat().st_size < 300_000
    assert page.evaluate("document.documentElement.scrollHeight") < 6000
    matrix = card(page, "Confusion matrix")
    assert len(cells(matrix)) == 21
    (row,) = [row for row in cells(matrix) if row[0].endswith(" 987")]
    assert "33" in row
    assert sum(int(cell or 0) for cell in row[1:-1]) == 83


@pytest.fixture(scope="module")
def table(data):
    """Three overlapping clouds of points, with a second file of the same kind beside them."""
    draw = random.Random(0)
    for name, rows in [("<b>table.csv", 150), ("<b>test.csv", 60)]:
        with (data.parent / name).open("w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["<i>x", "y", "<u>kind"])
            writer.writerows(
                [draw.gauss(row % 3, 0.6), draw.random(), CLASSES[row % 3]] for row in range(rows)
            )
    return data.parent / "<b>table.csv"


def test_an_svm_run_ends_with_its_own_report(brood, show, table, tmp_path):
    run = tmp_path / "run"
    options = ["--label", "<u>kind", "--test", table.with_name("<b>test.csv"), "--mutation", "dynamic"]
    result = brood("svm", table, "--out", run, "--device", "cpu", *options)
    page = show(run)
    assert f"{result['test_accuracy']:.2%} of 60 unseen rows" in page.inner_text("h1")
    assert "<u>kind" in card(page, "The table").inner_text()
    rows = cells(card(page, "Confusion matrix"))[1:]
    assert sum(int(row[1 + place]) for place, row in enumerate(rows)) == round(60 * result["test_accuracy"])

    history = births(brood, run)
    assert card(page, "Convergence").locator("g[aria-label='each setting'] > *").count() == len(history)
    path = card(page, "Mutation rate").locator("g.line path").get_attribute("d")
    depths = [float(y) for y in re.findall(r" ([\d.]+)", path)]
    assert depths == sorted(set(depths)), "the dynamic rate falls"

    # Both axes are logarithmic, and each colour has the settings from its threshold up.
    discs = (
        card(page, "The C–γ landscape")
        .locator("g.discs circle")
        .evaluate_all(
            "all => all.map(c =>"
            " [c.textContent, c.parentNode.ariaLabel, c.cx.baseVal.value, c.cy.baseVal.value])"
        )
    )
    numbers = np.array(
        [[*re.findall(r"\d[\d.e+-]*", tip + level), x, y] for tip, level, x, y in discs], float
    )
    cost, gamma, fitness, threshold, x, y = numbers.T
    assert sorted(cost) == pytest.approx(sorted(one["C"] for one in history), rel=1e-3)
    assert np.corrcoef(np.log(cost), x)[0, 1] > 0.9999
    assert np.corrcoef(np.log(gamma), y)[0, 1] < -0.9999
    assert (fitness >= threshold - 0.05).all()
    assert len(set(threshold)) > 2

    brood("resume", run, "--generations", result["generations"] + 2)
    assert_repeats(brood, show(run), run)


@pytest.mark.parametrize("kernel", ["polynomial", "mixed"])
def test_an_svm_that_did_not_converge_has_no_score(brood, show, table, tmp_path, kernel):
    options = shlex.split(f"--preset paper --generations 2 --kernel {kernel} --iteration-cap 1 --device cpu")
    result = brood("svm", table, "--out", tmp_path, *options)
    page = show(tmp_path)
    assert "No setting converged" in page.inner_text(".notice")
    assert "Cross-validated" not in page.inner_text(".figures")
    assert cells(card(page, "Failures"))[1][:2] == [result["status"], str(len(births(brood, tmp_path)))]
    assert {tip.split(": ")[1] for tip in page.locator("svg title").all_text_contents()} == {"not-converged"}


def test_a_folder_without_a_run_is_refused(brood, tmp_path):
    ended = subprocess.run([brood.path, "report", tmp_path], capture_output=True, text=True)
    assert ended.returncode == 2
    assert "holds no run" in ended.stderr
    assert not list(tmp_path.iterdir())
