"""Given the same weights and batches, brood agrees with PyTorch in float64."""

import subprocess

import pytest
import torch
import torch.nn.functional as F
from model import Network
from safetensors.torch import load_file

GENOMES = ["R16x2-Pmax", "B16x1-Pavg-Pavg-F", "B16x1-Pmax-D12x2c8", "D4x2-Pavg-R11x1", "C12x2-Pavg-C8x1"]
STEPS = 10


def size(tensor):
    return float(tensor.square().mean().sqrt())


def assert_near(actual, wanted, tolerance, floor=0.0):
    assert actual.keys() == wanted.keys()
    assert all(actual[name].shape == wanted[name].shape for name in wanted)
    errors = {name: size(actual[name] - wanted[name]) / max(size(wanted[name]), floor) for name in wanted}
    print(f"largest relative error {max(errors.values()):.1e}, allowed {tolerance:.0e}")
    assert not {name: error for name, error in errors.items() if not error <= tolerance}


def negligible(tensors):
    """Some gradients are all cancellation, and are measured against the network's typical gradient."""
    return size(torch.cat([tensor.flatten() for tensor in tensors.values()])) / 10


def repeat_in_pytorch(genome, brood):
    """With the recipe of dump_training.cpp."""
    _, height, width, channels = brood["step0"]["images"].shape
    network = Network(genome, (channels, height, width), 3).double()
    for name, tensor in network.state_dict().items():
        tensor.copy_(brood["initial"][name])
    decayed = [tensor for tensor in network.parameters() if tensor.dim() > 1]
    others = [tensor for tensor in network.parameters() if tensor.dim() == 1]
    groups = [{"params": decayed, "weight_decay": 0.01}, {"params": others}]
    optimiser = torch.optim.SGD(groups, lr=0.001, momentum=0.9, nesterov=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: step + 1)
    found = {}
    for step in range(STEPS):
        batch = brood[f"step{step}"]
        optimiser.zero_grad()
        logits = network(batch["images"].permute(0, 3, 1, 2))
        F.cross_entropy(logits, batch["labels"].long(), label_smoothing=0.1).backward()
        found[f"step{step}"] = logits.detach()
        if step == 0:
            found["gradients"] = {name: tensor.grad.clone() for name, tensor in network.named_parameters()}
        optimiser.step()
        schedule.step()
    found["final"] = network.state_dict()
    found["evaluation"] = network.eval()(brood["evaluation"]["images"].permute(0, 3, 1, 2)).detach()
    return found


@pytest.fixture(scope="module")
def half(request):
    return request.config.getoption("--device") == "cuda"


@pytest.fixture(scope="module", params=GENOMES)
def both(request, half, tmp_path_factory):
    # A ReLU that rounding tips the other way disturbs the gradients. In single precision few pixels make
    # that rare; in half precision it is certain, and many pixels average it out.
    batch, side = (32, 24) if half else (6, 7)
    path = tmp_path_factory.mktemp("dump") / "training.safetensors"
    tool = request.config.getoption("--binaries") / "brood_dump_training"
    subprocess.run(
        [tool, request.config.getoption("--device"), request.param, str(batch), str(side), path], check=True
    )
    brood = {}
    for key, tensor in load_file(path).items():
        group, name = key.split("/")
        brood.setdefault(group, {})[name] = tensor.double()
    return brood, repeat_in_pytorch(request.param, brood)


def test_logits_in_every_step_and_in_evaluation(both, half):
    brood, pytorch = both
    passes = [f"step{step}" for step in range(STEPS)] + ["evaluation"]
    actual = {name: brood[name]["logits"] for name in passes}
    assert_near(actual, {name: pytorch[name] for name in passes}, 1e-2 if half else 1e-3)


def test_gradients(both, half):
    brood, pytorch = both
    assert_near(
        brood["gradients"], pytorch["gradients"], 0.1 if half else 1e-3, negligible(pytorch["gradients"])
    )


def test_weights_and_running_statistics_after_ten_steps(both, half):
    brood, pytorch = both
    assert_near(brood["final"], pytorch["final"], 1e-2 if half else 1e-3)


def test_what_ten_steps_change(both, half):
    brood, pytorch = both
    actual, wanted = (
        {name: side["final"][name] - brood["initial"][name] for name in pytorch["gradients"]} for side in both
    )
    assert_near(actual, wanted, 0.1 if half else 1e-3, negligible(wanted))
