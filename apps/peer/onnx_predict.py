"""What `brood predict` does, with ONNX Runtime and Pillow. Needs examples/ on the module path."""

import argparse
import csv
import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime  # type: ignore[import-untyped]
from load_image import load_image


def open_session(run: Path, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.intra_op_num_threads = threads
    return onnxruntime.InferenceSession(str(run / "model.onnx"), options, ["CPUExecutionProvider"])


def predict(run: Path, files: list[str], threads: int, decoders: int) -> None:
    session = open_session(run, threads)
    classes = json.loads(session.get_modelmeta().custom_metadata_map["classes"])
    shape = session.get_inputs()[0].shape[1:]
    with ThreadPoolExecutor(decoders) as pool:
        each = pool.map if decoders > 1 else map
        images = np.stack(list(each(lambda file: load_image(file, *shape), files)), dtype=np.float32)
    (logits,) = session.run(None, {"images": images})
    probabilities = 1 / np.exp(logits - logits.max(1, keepdims=True)).sum(1)
    labels = [classes[index] for index in logits.argmax(1)]
    rows = zip(files, labels, probabilities, strict=True)
    csv.writer(sys.stdout).writerows([("input", "label", "probability"), *rows])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("files", nargs="+")
    parser.add_argument("--threads", type=int, required=True)
    parser.add_argument("--decoders", type=int, required=True, help="threads that decode")
    arguments = parser.parse_args()
    start = time.perf_counter()
    predict(arguments.run, arguments.files, arguments.threads, arguments.decoders)
    print(time.perf_counter() - start, file=sys.stderr)
