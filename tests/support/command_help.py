"""Reads what `brood ... --help` prints."""

import re
import subprocess
from pathlib import Path


def part(text: str, heading: str) -> list[str]:
    """The entries under a heading, each with its further lines."""
    found = re.search(rf"^{heading}:\n((?: .*\n)+)", text, re.MULTILINE)
    return re.split(r"\n  (?=\S)", found[1].strip()) if found else []


def option_names(text: str) -> set[str]:
    return {name for entry in part(text, "Options") for name in entry.split()[0].split(",")}


def help_texts(program: Path) -> dict[str, str]:
    """The help of every command that the help itself lists, by names such as "brood bench memory"."""

    def collect(words):
        text = subprocess.check_output([program, *words, "--help"], text=True)
        yield " ".join(["brood", *words]), text
        for entry in part(text, "Subcommands"):
            yield from collect([*words, entry.split()[0]])

    found = dict(collect([]))
    assert {"brood", "brood search", "brood report", "brood bench population"} <= found.keys()
    return found
