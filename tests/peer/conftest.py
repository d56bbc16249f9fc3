import os
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(ROOT / "apps" / "peer"), str(ROOT / "apps" / "gpu_check"), str(ROOT / "examples")]
# Other tests run at the same time, and OpenMP threads that wait for a busy core are very slow.
os.environ["OMP_NUM_THREADS"] = "1"
