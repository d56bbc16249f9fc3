"""What --help and --version say, for every command that the help itself lists."""

import re
import subprocess
from pathlib import Path

import pytest
from command_help import help_texts, option_names, part


@pytest.fixture(scope="module")
def helps(request) -> dict[str, str]:
    return help_texts(request.config.getoption("--binaries") / "brood")


def test_every_command_has_examples_with_options_that_exist(helps):
    for command, text in helps.items():
        examples = part(text, "Examples")
        assert examples, command
        for example in examples:
            assert f"{command} " in f"{example} "
            for call in example.split(" | "):
                named = max(
                    (name for name in helps if f"{call} ".startswith(f"{name} ")), key=len, default=None
                )
                if named:
                    assert not part(helps[named], "Subcommands"), call
                    assert set(re.findall(r" (--\S+)", call)) <= option_names(helps[named]), call


def test_every_option_with_a_value_is_required_or_shows_its_default(helps):
    silent = [
        f"{command} {entry.split()[0]}"
        for command, text in helps.items()
        for entry in part(text, "Options")
        if re.match(r"--\S+ \S", entry) and "REQUIRED" not in entry and not entry.endswith("]")
    ]
    assert silent == []


def test_the_version_is_the_projects(request):
    printed = subprocess.check_output(
        [request.config.getoption("--binaries") / "brood", "--version"], text=True
    )
    project = (Path(__file__).resolve().parents[2] / "CMakeLists.txt").read_text()
    assert printed == "brood {}\n".format(re.search(r"brood VERSION (\S+)", project)[1])


def test_an_option_shows_each_preset_that_differs(helps):
    (entry,) = [one for one in part(helps["brood svm"], "Options") if one.startswith("--gray-code")]
    assert "paper: false" in entry


@pytest.mark.parametrize(
    ("words", "status", "phrase"),
    [
        ("serach photos", 2, "did you mean 'search'?"),
        ("bench kernals", 2, "did you mean 'kernels'?"),
        ("search photos --epoch 3", 2, "'--epoch' was not expected; did you mean '--epochs'?"),
        ("doctor now", 2, "see `brood doctor --help`"),
        ("help", 0, "Subcommands"),
        ("help bench kernels", 0, "--rivals"),
        ("search table.csv --out table.csv", 2, "is a file, not a folder"),
        ("search table.csv --out new", 2, "`brood svm`"),
        ("evaluate absent --genomes missing.txt", 2, "missing.txt"),
        ("predict table.csv finished", 2, "`brood predict finished table.csv`"),
    ],
)
def test_a_newcomers_mistake_gets_its_remedy(request, tmp_path, words, status, phrase):
    (tmp_path / "table.csv").write_text("a,b\n1,2\n")
    (tmp_path / "finished").mkdir()
    (tmp_path / "finished/model.safetensors").touch()
    brood = request.config.getoption("--binaries").resolve() / "brood"
    ended = subprocess.run([brood, *words.split()], cwd=tmp_path, capture_output=True, text=True)
    assert ended.returncode == status
    assert phrase in ended.stdout + ended.stderr
