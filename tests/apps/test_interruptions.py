"""Every kind of run, killed or out of disk space at random moments, ends as if it never had been.

--faults N sets the number of kills for each kind, and half as many full disks.
"""

import ctypes
import json
import os
import random
import resource
import shutil
import signal
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pytest
from tiny_runs import MACHINES, NETWORKS, TRAINING, Brood

EVERY_STATE = "--checkpoint-seconds 0 --test-share 0.2 --fitness balanced --averaging 0.2"
COMMANDS = {
    "search": f"search {NETWORKS} {EVERY_STATE} --finalists 3 --final-epochs 10",
    "train": f"train images {EVERY_STATE} --genome B24x1-Pmax-D4x2 --batch 16 --epochs 8",
    "svm": f"svm {MACHINES} --generations 10 --mutation self-adaptive --outer-folds 2",
    "compare search": f"compare search {NETWORKS} {EVERY_STATE} --vary algorithm=ga,random --replications 3",
    "compare svm": f"compare svm {MACHINES} --vary elitism=0,1 --replications 12",
    "tabulate": f"tabulate images --units C4/8x1,Pmax --stems 1 --length 1..3 --pools 0..1 {TRAINING}",
}


@pytest.fixture(scope="module")
def brood(request):
    # In memory commits are quick, so nearly every change gets its own.
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        yield Brood(request.config, Path(folder))


def outcome(run: Path, output: str) -> dict:
    """All that a run printed and stored, but for its times."""
    found = {"output": json.loads(output) | {"seconds": None}}
    for file in run.iterdir():
        found[file.name] = None if file.name in ("run.db", "report.html") else file.read_bytes()
    with closing(sqlite3.connect(run / "run.db")) as database:
        for (table,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
            columns = [column[1] for column in database.execute(f"PRAGMA table_info({table})")]
            kept = ", ".join(column for column in columns if column != "seconds")
            found[table] = sorted(database.execute(f"SELECT {kept} FROM {table}"), key=repr)
    assert "has not finished" not in (run / "report.html").read_text()
    return found | {"checksum": None}


@dataclass
class Run:
    brood: Brood
    command: str
    seconds: float = 0
    largest_file: int = 0
    uninterrupted: dict | None = None

    @property
    def folder(self) -> Path:
        return self.brood.folder / "run"

    def go_on(self, **options) -> subprocess.Popen:
        """Resumes it, or repeats its command if it has stored nothing yet."""
        line = "resume run" if (self.folder / "run.db").exists() else f"{self.command} --out run"
        return self.brood.start(line, "--json", **options)

    def end(self, process: subprocess.Popen) -> dict:
        output, errors = process.communicate()
        assert process.returncode == 0, errors
        found = outcome(self.folder, output)
        self.largest_file = max(file.stat().st_size for file in self.folder.iterdir())
        shutil.rmtree(self.folder)
        return found


@pytest.fixture(scope="module", params=COMMANDS)
def run(request, brood) -> Run:
    whole = Run(brood, COMMANDS[request.param])
    shutil.rmtree(whole.folder, ignore_errors=True)
    start = time.monotonic()
    whole.uninterrupted = whole.end(whole.go_on())
    whole.seconds = time.monotonic() - start
    return whole


def test_kills_change_nothing(request, run):
    draw = random.Random(request.node.name)
    kills, latest = request.config.getoption("--faults"), run.seconds
    while kills > 0:
        process = run.go_on()
        moment = draw.uniform(0, latest)
        sent = draw.choice([signal.SIGKILL] * 4 + [signal.SIGINT, signal.SIGTERM])
        try:
            process.communicate(timeout=moment)
        except subprocess.TimeoutExpired:
            process.send_signal(sent)
        errors = process.communicate()[1]
        if process.returncode == 0:
            assert run.end(process) == run.uninterrupted
            latest *= 0.95
        else:
            assert process.returncode in (-sent, 128 + sent), errors
            kills -= 1
            latest = run.seconds
    assert run.end(run.go_on()) == run.uninterrupted


def test_a_full_disk_changes_nothing(request, run):
    draw = random.Random(request.node.name)
    for _ in range(request.config.getoption("--faults") // 2):
        room = int(run.largest_file * (1 - draw.random() ** 3)) - 1
        # Python ignores the limit's signal, and so then does brood, whose write fails instead.
        process = run.go_on(
            restore_signals=False,
            preexec_fn=lambda room=room: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        )
        errors = process.communicate()[1]
        # The size of a file may depend on the order in which the lanes end.
        if process.returncode != 0:
            assert process.returncode == 1, errors
            assert "run/" in errors.splitlines()[-1]
        assert run.end(run.go_on()) == run.uninterrupted


def obey_permissions() -> None:
    drop_from_bounding_set, override_permissions = 24, 1
    if os.geteuid() == 0:
        assert ctypes.CDLL(None).prctl(drop_from_bounding_set, override_permissions, 0, 0, 0) == 0


def test_a_read_only_run_can_be_read(brood):
    brood.run(f"svm {MACHINES} --out kept")
    readers = ["history kept", "predict kept rings.csv"]
    expected = [brood.run(line).stdout for line in readers]
    for path in [*(brood.folder / "kept").iterdir(), brood.folder / "kept"]:
        path.chmod(0o555)
    assert [brood.run(line, preexec_fn=obey_permissions).stdout for line in readers] == expected
    brood.run("report kept --out page.html", preexec_fn=obey_permissions)
    assert brood.text("page.html") == brood.text("kept/report.html")
    (brood.folder / "page.html").chmod(0o444)
    for writer, status in [
        ("resume kept", 2),
        (f"svm {MACHINES} --out kept/new", 2),
        ("report kept", 1),
        ("report kept --out page.html", 1),
    ]:
        assert "Permission denied" in brood.run(writer, status=status, preexec_fn=obey_permissions).stderr
