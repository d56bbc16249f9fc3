"""The links, source paths and options in the manual lead to things that exist."""

import re
from pathlib import Path

import pytest
from command_help import help_texts, option_names

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SOURCE_FOLDERS = ["apps", "cmake", "engine", "examples", "ga", "kernels", "replay", "tests", ".ci"]
BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@pytest.fixture(scope="module")
def options(request) -> dict[str, set[str]]:
    helps = help_texts(request.config.getoption("--binaries") / "brood")
    return {command: option_names(text) for command, text in helps.items()}


def prose(page: Path) -> str:
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def code(page: Path, language: str = "") -> list[str]:
    """Each span in backticks, and each whole line of the blocks in that language, or of all blocks."""
    found = BLOCK.findall(page.read_text(encoding="utf-8"))
    blocks = "".join(text for named, text in found if language in ("", named)).replace("\\\n", " ")
    return [" ".join(text.split()) for text in re.findall(r"`([^`]+)`", prose(page)) + blocks.splitlines()]


def anchors(page: Path) -> set[str]:
    """The names that GitHub gives to the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_to_a_file_and_a_heading(page):
    def leads_somewhere(link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors(target))

    links = re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page))
    assert [link for link in links if not leads_somewhere(link)] == []


@each_page
def test_quoted_source_paths_exist(page):
    text = "\n".join(code(page))
    # A path with a placeholder, such as NAME or {a,b}, is checked as far as its folder.
    paths = re.findall(rf"(?<![\w/.-])(?:{'|'.join(map(re.escape, SOURCE_FOLDERS))})/[a-z\d_./-]*", text)
    lone_names = re.findall(r"^\w+\.(?:cpp|cu|h|py|css)$", text, re.MULTILINE)
    names = {file.name for folder in SOURCE_FOLDERS for file in (ROOT / folder).rglob("*")}
    assert [path for path in paths if not (ROOT / path).exists()] == []
    assert [name for name in lone_names if name not in names] == []


@each_page
def test_commands_and_their_options_exist(page, options):
    faults = []
    for line in code(page, language="sh"):
        for call in re.findall(r"(?:^|build/|[|&] )(brood [^|>&#]*)", line):
            command = max((name for name in options if f"{call} ".startswith(f"{name} ")), key=len)
            is_group = any(name.startswith(f"{command} ") for name in options)
            if is_group and re.match(r" [a-z]", call[len(command) :]):
                faults.append(f"no such command: {call}")
            elif not set(re.findall(r" (--[a-z-]+)", call)) <= options[command]:
                faults.append(f"no such option: {call}")
    assert faults == []
