"""Fit the network of `texseg.algorithms.agglomeration`, in rounds, on the merges that it considers itself."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from scipy.special import entr
from torch import nn

from scripts.fit_hierarchy.examples import Example
from texseg.algorithms.agglomeration import LAYERS, agglomerate, count_cues
from texseg.algorithms.contour_network import find_contours
from texseg.algorithms.region_graph import Graph, superpixel_graph
from texseg.scene import Arrays

HIDDEN = (96, 32)
SAMPLES = 500  # of the merges that one image prices in one round
MOST_PRICINGS = 60_000
STAKE_POWER = 0.75  # a merge is sampled by this power of what it can change in the variation of information
SOURCE_WEIGHTS = {"bsds": 1.0, "drawing": 0.2}  # on the samples of an image
OTHER_WEIGHT = 0.6
BATCH, RATE, DECAY = 512, 0.004, 0.1
NOISE, CONTEXT_NOISE = 0.1, 0.7  # added to standardised cues, so that no image is known by heart


@dataclass(frozen=True)
class Puzzle:
    source: str
    graph: Graph
    overlaps: np.ndarray  # (superpixel, person, segment): pixels


def puzzle(example: Example, contour_weights: Arrays) -> Puzzle:
    maps = {name: values.astype(np.float32) for name, values in example.maps.items()}
    maps["odds"], maps["affinity"] = find_contours(maps["lab"], maps["cues"], contour_weights)
    ids, graph = superpixel_graph(np.ones(maps["odds"].shape, bool), maps)
    size = len(graph.sums), int(example.truths.max()) + 1
    counts = [np.bincount((ids * size[1] + t).ravel(), minlength=np.prod(size)) for t in example.truths]
    return Puzzle(
        example.source, graph, np.stack([c.reshape(size) for c in counts], axis=1).astype(np.float32)
    )


def _contour_alone(graph: Graph) -> Arrays:
    """A network that says nothing, which leaves the contour on a border to price its merge."""
    return {
        name: np.zeros(size)
        for name, size in zip(LAYERS, ((count_cues(graph) + 1, 1), (2, 1), (2, 1)), strict=True)
    }


def _lessons(puzzle: Puzzle, weights: Arrays, random: np.random.Generator) -> np.ndarray:
    """Rows of cues, a target and a weight.

    The target is the share of the information between the two regions that people's segments hold too.
    Merging lowers the variation of information exactly if it is under a half.
    """
    merges, count = agglomerate(puzzle.graph, weights, record=MOST_PRICINGS), len(puzzle.overlaps)
    overlaps = np.concatenate([puzzle.overlaps, puzzle.overlaps[1:]])
    for node, (first, second) in enumerate(merges.nodes, count):
        overlaps[node] = overlaps[first] + overlaps[second]
    overlaps /= overlaps[-1, 0].sum()
    pairs = merges.priced[:, :2].astype(int)
    shares = overlaps[:, 0].sum(axis=1, dtype=float)[pairs]
    stakes = entr(shares).sum(axis=1) - entr(shares.sum(axis=1))
    chances = (
        SAMPLES
        * SOURCE_WEIGHTS.get(puzzle.source, OTHER_WEIGHT)
        * stakes**STAKE_POWER
        / (stakes**STAKE_POWER).sum()
    )
    kept = random.random(len(chances)) < chances
    parts = overlaps[pairs[kept]].astype(float)
    unshared = (entr(parts).sum(axis=1) - entr(parts.sum(axis=1))).sum(axis=2).mean(axis=1)
    targets = (1 - unshared / stakes[kept]).clip(0, 1)
    return np.column_stack([merges.priced[kept, 2:], targets, chances[kept].clip(1, 4)]).astype(np.float32)


def _train(lessons: np.ndarray, context: int, steps: int) -> Arrays:
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    centre, spread = (
        lessons[:, :-2].mean(axis=0, dtype=float),
        lessons[:, :-2].std(axis=0, dtype=float) + 1e-6,
    )
    cues = torch.from_numpy((lessons[:, :-2] - centre.astype(np.float32)) / spread.astype(np.float32))
    targets, weights = torch.from_numpy(lessons[:, -2:].copy()).T
    sizes = [len(centre), *HIDDEN, 1]
    layers = [nn.Linear(*size) for size in pairwise(sizes)]
    network = nn.Sequential(layers[0], nn.ReLU(), layers[1], nn.ReLU(), layers[2])
    adam = torch.optim.AdamW(network.parameters(), weight_decay=DECAY, fused=True)
    noise = torch.randn(64, BATCH, len(centre)) * torch.tensor(
        [NOISE] * (len(centre) - context) + [CONTEXT_NOISE] * context
    )
    for step in range(steps):
        batch = torch.randint(len(cues), (BATCH,))
        odds = network(cues[batch] + noise[step % len(noise)])[:, 0]
        adam.param_groups[0]["lr"] = RATE * min((step + 1) / 100, 1 - step / steps)
        adam.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(odds, targets[batch], weights[batch]).backward()
        adam.step()
    fitted = [np.vstack([layer.weight.detach().numpy().T, layer.bias.detach().numpy()]) for layer in layers]
    fitted[0][:-1] /= spread[:, None]
    fitted[0][-1] -= centre @ fitted[0][:-1]
    return dict(zip(LAYERS, fitted, strict=True))


def fit_merging(puzzles: Sequence[Puzzle], rounds: int, steps: int) -> Arrays:
    """Each round learns from all earlier ones, but the merges of the contour alone teach only the first."""
    random, weights = np.random.default_rng(0), _contour_alone(puzzles[0].graph)
    lessons: list[np.ndarray] = []
    for done in range(rounds):
        lessons = (lessons if done > 1 else []) + [_lessons(each, weights, random) for each in puzzles]
        weights = _train(np.concatenate(lessons), len(puzzles[0].graph.context), steps)
    return weights
