"""Genome text, as brood writes it. Needs no PyTorch."""

import re
from dataclasses import dataclass
from pathlib import Path

UNIT = re.compile(r"([RBCD])([1-9]\d*)X([1-9]\d*)(?:C([1-9]\d*))?")


@dataclass(frozen=True)
class Unit:
    kind: str  # R, B, C, D, S, PMAX or PAVG
    width: int = 0
    count: int = 0
    cap: int = 0


def parse_unit(text: str) -> Unit:
    if text in ("PMAX", "PAVG"):
        return Unit(text)
    if re.fullmatch(r"S[1-9]\d*", text):
        return Unit("S", int(text[1:]))
    match = UNIT.fullmatch(text)
    if not match or (match[4] and match[1] != "D"):
        raise ValueError(f"'{text}' is not a unit such as R64x3, B64x2, C64x1, D12x6c128, Pmax, Pavg or S2")
    return Unit(match[1], int(match[2]), int(match[3]), int(match[4] or 0))


def parse_genome(genome: str) -> tuple[list[Unit], bool]:
    """The units, and whether the classifier reads every pixel."""
    words = [word.strip() for word in genome.upper().split("-")]
    flatten = len(words) > 1 and words[-1] == "F"
    return [parse_unit(word) for word in words[: -1 if flatten else None]], flatten


def read_genomes(path: Path) -> list[str]:
    """One on each line; # starts a comment."""
    genomes = []
    for number, line in enumerate(path.read_text(encoding="utf-8-sig").splitlines(), 1):
        if genome := line.partition("#")[0].strip():
            try:
                parse_genome(genome)
            except ValueError as error:
                raise ValueError(f"{path} line {number}: {error}") from None
            genomes.append(genome)
    if not genomes:
        raise ValueError(f"{path} lists no genome")
    return genomes
