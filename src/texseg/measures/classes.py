"""The measures that compare class ids as they are. All follow from the confusion matrix."""

from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import NamedTuple

Confusion = Iterable[Sequence[int]]  # rows of true class, predicted class and pixels; a pair may recur


class ClassScore(NamedTuple):
    """The three ratios are in %, and None where they would be 0 / 0."""

    truth_pixels: int
    predicted_pixels: int
    correct_pixels: int
    precision: float | None
    recall: float | None
    iou: float | None


def class_scores(confusion: Confusion) -> dict[int, ClassScore]:
    """By ascending id, for each class that is in the truth or was predicted."""
    true: Counter[int] = Counter()
    predicted: Counter[int] = Counter()
    correct: Counter[int] = Counter()
    for true_id, predicted_id, pixels in confusion:
        true[true_id] += pixels
        predicted[predicted_id] += pixels
        correct[true_id] += pixels * (true_id == predicted_id)
    scores = {}
    for key in sorted(true.keys() | predicted.keys()):
        wholes = predicted[key], true[key], true[key] + predicted[key] - correct[key]
        ratios = (100 * correct[key] / whole if whole else None for whole in wholes)
        scores[key] = ClassScore(true[key], predicted[key], correct[key], *ratios)
    return scores


def class_measures(confusion: Confusion) -> dict[str, float]:
    """Pixel accuracy, and the mean IoU of the classes that are in the truth, in %."""
    present = [score for score in class_scores(confusion).values() if score.truth_pixels]
    correct, total = sum(s.correct_pixels for s in present), sum(s.truth_pixels for s in present)
    return {"accuracy": 100 * correct / total, "miou": fmean(score.iou or 0 for score in present)}
