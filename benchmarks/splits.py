"""Which images the weights of `hierarchy` are fitted on. All the others are held out."""

from pathlib import Path

from benchmarks.datasets import Case, cases

TRAINING = {"bsds": (3, 4), "rwtd": (1, 2), "outex": (2, 5)}  # the first so many of every so many, by name


def training_cases(data: Path, name: str) -> list[Case]:
    taken, period = TRAINING.get(name, (0, 1))
    return [case for index, case in enumerate(cases(data, name)) if index % period < taken]


def held_out_cases(data: Path, name: str) -> list[Case]:
    training = training_cases(data, name)
    return [case for case in cases(data, name) if case not in training]
