"""Which images the weights of `hierarchy` are fitted on. All the others are held out."""

TRAINING = {  # the first so many of every so many images, in the order of their names
    "bsds": (3, 4),
    "outex": (2, 5),
    **dict.fromkeys(("rwtd", "alloy", "dubai", "glas"), (1, 2)),
}


def is_training(name: str, index: int) -> bool:
    taken, period = TRAINING.get(name, (0, 1))
    return index % period < taken
