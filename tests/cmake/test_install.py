"""brood as others get it: installed, packaged, or inside their own CMake project."""

import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from tiny_images import write_class_folders

ROOT = Path(__file__).resolve().parents[2]


def run(*words, cwd=None) -> str:
    ended = subprocess.run([str(word) for word in words], cwd=cwd, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    return ended.stdout


@pytest.fixture(scope="module")
def binaries(request) -> Path:
    return request.config.getoption("--binaries")


@pytest.fixture(scope="module")
def data(tmp_path_factory) -> Path:
    root = tmp_path_factory.mktemp("data")
    write_class_folders(root, ["dark", "bright"], 40)
    return root


def assert_searches(brood: Path, data: Path, folder: Path) -> None:
    options = shlex.split(
        "--population 2 --generations 2 --epochs 1 --final-epochs 2 --device cpu --out run --json"
    )
    result = json.loads(run(brood, "search", data, *options, cwd=folder))
    assert result["genome"] in (folder / "run/report.html").read_text()


def test_the_example_finds_an_installation_that_was_moved_and_runs_a_search(binaries, data, tmp_path):
    run("cmake", "--install", binaries, "--prefix", tmp_path / "first")
    prefix = (tmp_path / "first").rename(tmp_path / "moved")
    for file in prefix.rglob("*.cmake"):
        assert str(ROOT) not in file.read_text()
    assert_searches(prefix / "bin/brood", data, tmp_path)

    for module in ("model.py", "genomes.py"):
        assert (prefix / "share/doc/brood/apps/peer" / module).is_file()

    example = prefix / "share/doc/brood/examples/search"
    run("cmake", "-S", example, "-B", tmp_path / "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path / "build")
    printed = run(tmp_path / "build/search", data, tmp_path / "example")
    result = dict(line.split(": ") for line in printed.splitlines())
    assert result["genome"] in Path(result["report"]).read_text()
    assert Path(result["model"]).is_file()


def test_the_built_command_loads_no_library_from_the_current_folder(binaries, tmp_path):
    (tmp_path / "libz.so.1").write_text("not a library")
    assert run(binaries / "brood", "--version", cwd=tmp_path).startswith("brood")


def test_the_tarball_runs_a_search(binaries, data, tmp_path):
    run("cpack", "--config", binaries / "CPackConfig.cmake", "-G", "TGZ", cwd=tmp_path)
    (tarball,) = tmp_path.glob("*.tar.gz")
    run("tar", "xf", tarball, cwd=tmp_path)
    assert_searches(tmp_path / tarball.name.removesuffix(".tar.gz") / "bin/brood", data, tmp_path)


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="needs Debian's dpkg-dev")
def test_the_deb_depends_on_what_it_loads_and_runs_a_search(binaries, data, tmp_path):
    run("cpack", "--config", binaries / "CPackConfig.cmake", "-G", "DEB", cwd=tmp_path)
    (deb,) = tmp_path.glob("*.deb")
    run("dpkg-deb", "--extract", deb, tmp_path / "root")
    brood = tmp_path / "root/usr/bin/brood"
    assert_searches(brood, data, tmp_path)
    assert run(brood, "--version").split() == ["brood", run("dpkg-deb", "--field", deb, "Version").strip()]

    depends = set(re.findall(r"(?:^|[,|] )(\S+?)(?=[ ,\n])", run("dpkg-deb", "--field", deb, "Depends")))
    needed = re.findall(r"NEEDED\s+(\S+)", run("objdump", "-p", brood))
    # CUDA's libraries need not come from packages.
    patterns = [f"*/{library}" for library in needed if not library.startswith("libcu")]
    owners = run("dpkg-query", "--search", *patterns).splitlines()
    for pattern in patterns:
        assert {line.split(":")[0] for line in owners if line.endswith(pattern[1:])} & depends, pattern
    assert not [name for name in depends if name.endswith("-dev")]


def test_as_a_subproject_it_adds_no_tests_and_leaves_the_parents_flags_alone(tmp_path):
    options = ["-DBROOD_CUDA=OFF", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", f"-DORIGIN=SOURCE_DIR;{ROOT}"]
    run("cmake", "-S", ROOT / "tests/cmake/parent", "-B", tmp_path, "-G", "Ninja", *options)
    entries = json.loads((tmp_path / "compile_commands.json").read_text())
    flags = {Path(entry["file"]): shlex.split(entry["command"])[1:-4] for entry in entries}
    assert flags[tmp_path / "own.cpp"] == []
    assert {flag[:2] for flag in flags[ROOT / "examples/search/search.cpp"]} == {"-D", "-I", "-s"}
    assert "-O2" in flags[ROOT / "ga/network/run.cpp"]
    assert not [file for file in flags if file.is_relative_to(ROOT / "tests")]
    assert "Total Tests: 0" in run("ctest", "--show-only", cwd=tmp_path)
    run("cmake", "--install", tmp_path, "--prefix", tmp_path / "prefix")
    assert not (tmp_path / "prefix").exists()
