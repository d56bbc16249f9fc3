"""What --help and --version say, for every command that the help itself lists."""

import re
import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def brood(request):
    program = request.config.getoption("--binaries") / "brood"
    return lambda *words: subprocess.run([program, *words], capture_output=True, text=True, check=True).stdout


def part(text: str, heading: str) -> list[str]:
    """The entries under a heading, each with its further lines."""
    found = re.search(rf"^{heading}:\n((?: .*\n)+)", text, re.MULTILINE)
    return re.split(r"\n  (?=\S)", found[1].strip()) if found else []


@pytest.fixture(scope="module")
def helps(brood) -> dict[str, str]:
    def collect(words):
        text = brood(*words, "--help")
        yield " ".join(["brood", *words]), text
        for entry in part(text, "Subcommands"):
            yield from collect([*words, entry.split()[0]])

    found = dict(collect([]))
    assert {"brood", "brood search", "brood report", "brood bench population"} <= found.keys()
    return found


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
                    options = {entry.split()[0] for entry in part(helps[named], "Options")}
                    assert set(re.findall(r" (--\S+)", call)) <= options, call


def test_every_option_with_a_value_is_required_or_shows_its_default(helps):
    silent = [
        f"{command} {entry.split()[0]}"
        for command, text in helps.items()
        for entry in part(text, "Options")
        if re.match(r"--\S+ \S", entry) and "REQUIRED" not in entry and not entry.endswith("]")
    ]
    assert silent == []


def test_the_version_is_the_projects(brood):
    project = (Path(__file__).resolve().parents[2] / "CMakeLists.txt").read_text()
    assert brood("--version") == "brood {}\n".format(re.search(r"brood VERSION (\S+)", project)[1])
