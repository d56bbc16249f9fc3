from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def pytest_addoption(parser):
    parser.addoption(
        "--binaries", type=Path, default=ROOT / "build", help="the folder of brood's executables"
    )
    parser.addoption("--device", choices=["cpu", "cuda"], default="cpu", help="where brood runs")
    parser.addoption("--faults", type=int, default=2, help="kills for each kind of run")
