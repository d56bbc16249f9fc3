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
