"""A genome as a PyTorch module, with the tensor names of brood's model files."""

import torch
from genomes import Unit, parse_genome
from torch import Tensor, nn


def convolution(inputs: int, outputs: int, kernel: int) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, bias=False)


def norm(channels: int) -> nn.BatchNorm2d:
    layer = nn.BatchNorm2d(channels)
    layer.num_batches_tracked = None  # unused at a fixed momentum, yet a kernel in every step
    # Loading adds that counter to any state that lacks it, and would then reject it.
    layer.register_load_state_dict_pre_hook(
        lambda _, state, prefix, *rest: state.pop(prefix + "num_batches_tracked", None)
    )
    return layer


class Block(nn.Module):
    def __init__(self, inputs: int, unit: Unit) -> None:
        super().__init__()
        width = unit.width
        self.bottleneck = unit.kind == "R"
        self.conv1, self.norm1 = convolution(inputs, width, 1 if self.bottleneck else 3), norm(width)
        self.conv2, self.norm2 = convolution(width, width, 3), norm(width)
        if self.bottleneck:
            self.conv3, self.norm3 = convolution(width, width, 1), norm(width)
        self.projects = inputs != width
        if self.projects:
            self.shortcut, self.shortcut_norm = convolution(inputs, width, 1), norm(width)

    def forward(self, x: Tensor) -> Tensor:
        y = self.norm2(self.conv2(self.norm1(self.conv1(x)).relu_()))
        if self.bottleneck:
            y = self.norm3(self.conv3(y.relu_()))
        return y.add_(self.shortcut_norm(self.shortcut(x)) if self.projects else x).relu_()


class ResidualUnit(nn.Module):
    def __init__(self, inputs: int, unit: Unit) -> None:
        super().__init__()
        self.blocks = nn.Sequential(
            *(Block(unit.width if index else inputs, unit) for index in range(unit.count))
        )
        self.outputs = unit.width

    def forward(self, x: Tensor) -> Tensor:
        return self.blocks(x)


class PlainLayer(nn.Module):
    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.conv, self.norm = convolution(inputs, width, 3), norm(width)

    def forward(self, x: Tensor) -> Tensor:
        return self.norm(self.conv(x)).relu_()


class PlainUnit(nn.Module):
    def __init__(self, inputs: int, unit: Unit) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            *(PlainLayer(unit.width if index else inputs, unit.width) for index in range(unit.count))
        )
        self.outputs = unit.width

    def forward(self, x: Tensor) -> Tensor:
        return self.layers(x)


class Stem(nn.Module):
    def __init__(self, patch: int) -> None:
        super().__init__()
        self.patch = patch

    def forward(self, x: Tensor) -> Tensor:
        height, width = (side - side % self.patch for side in x.shape[2:])
        return nn.functional.pixel_unshuffle(x[:, :, :height, :width], self.patch)


class DenseLayer(nn.Module):
    def __init__(self, inputs: int, growth: int) -> None:
        super().__init__()
        self.norm1, self.conv1 = norm(inputs), convolution(inputs, 4 * growth, 1)
        self.norm2, self.conv2 = norm(4 * growth), convolution(4 * growth, growth, 3)

    def forward(self, x: Tensor) -> Tensor:
        wide = self.conv1(self.norm1(x).relu_())
        return torch.cat([x, self.conv2(self.norm2(wide).relu_())], 1)


class DenseUnit(nn.Module):
    def __init__(self, inputs: int, unit: Unit) -> None:
        super().__init__()
        self.capped = 0 < unit.cap < inputs
        if self.capped:
            self.cap_norm, self.cap_conv = norm(inputs), convolution(inputs, unit.cap, 1)
            inputs = unit.cap
        self.layers = nn.Sequential(
            *(DenseLayer(inputs + index * unit.width, unit.width) for index in range(unit.count))
        )
        self.outputs = inputs + unit.count * unit.width

    def forward(self, x: Tensor) -> Tensor:
        return self.layers(self.cap_conv(self.cap_norm(x).relu_()) if self.capped else x)


KINDS: dict[str, type[ResidualUnit | PlainUnit | DenseUnit]] = {
    "R": ResidualUnit,
    "B": ResidualUnit,
    "C": PlainUnit,
    "D": DenseUnit,
}


class Network(nn.Module):
    """Reads normalised images of `shape`: channels, height and width."""

    def __init__(self, genome: str, shape: tuple[int, ...], classes: int) -> None:
        super().__init__()
        units, self.flatten = parse_genome(genome)
        channels, height, width = shape
        self.units = nn.Sequential()
        for unit in units:
            if unit.kind in ("PMAX", "PAVG"):
                self.units.append(nn.MaxPool2d(2) if unit.kind == "PMAX" else nn.AvgPool2d(2))
                height, width = height // 2, width // 2
            elif unit.kind == "S":
                self.units.append(Stem(unit.width))
                channels, height, width = channels * unit.width**2, height // unit.width, width // unit.width
            else:
                module = KINDS[unit.kind](channels, unit)
                self.units.append(module)
                channels = module.outputs
        self.classifier = nn.Linear(channels * height * width if self.flatten else channels, classes)

    def forward(self, x: Tensor) -> Tensor:
        x = self.units(x)
        # Averaged in this order, the gradient comes back channels-last and needs no copy.
        return self.classifier(x.flatten(1) if self.flatten else x.permute(0, 2, 3, 1).mean((1, 2)))
