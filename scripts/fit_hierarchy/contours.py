"""Fit `texseg.algorithms.contour_network`, as its twin in PyTorch."""

import time
from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from scripts.fit_hierarchy.examples import Example
from texseg.algorithms.contour_network import CUE_LEVEL, DEPTHS, WIDTHS, pixel_inputs
from texseg.algorithms.texture_bank import STRIDE
from texseg.measures.boundaries import boundary_map
from texseg.scene import Arrays

CROP = 192  # pixels
BATCH = ("bsds", "bsds", "mosaic", "any")  # the source of each crop of a step
ANY = {
    "bsds": 0.15,
    "rwtd": 0.35,
    "mosaic": 0.05,
    "drawing": 0.24,
    "alloy": 0.06,
    "dubai": 0.07,
    "glas": 0.08,
}
EMBEDDING = 8
PAIRS = 1500  # of cells in a crop, on which the embedding is judged
PAIR_WEIGHT = 0.15
BORDER_WEIGHT = 2.0  # of a border pixel against any other
BORDER_SIGMA = 1.3  # pixels: about how far people's borders lie from one another
RATE, VECTOR_RATE, DECAY, MOMENTUM = 0.01, 0.003, 0.03, 0.92


class Network(nn.ModuleDict):
    def __init__(self, channels: int, cues: int) -> None:
        layers = {
            "entry": nn.Conv2d(4 * channels, WIDTHS[0], 3, padding=1),
            "cues": nn.Conv2d(cues, WIDTHS[CUE_LEVEL], 1),
            "contour": nn.Conv2d(WIDTHS[0], 4, 1),
            "affinity": nn.Conv2d(WIDTHS[CUE_LEVEL], EMBEDDING, 1),
        }
        for level, (finer, width) in enumerate(pairwise(WIDTHS), 1):
            layers[f"down{level}"] = nn.Conv2d(finer, width, 2, stride=2)
            layers |= {
                f"encode{level}{k}": nn.Conv2d(width, width, 3, padding=1) for k in range(DEPTHS[level])
            }
            layers[f"up{level - 1}"] = nn.Conv2d(width, finer, 1)
            layers[f"decode{level - 1}"] = nn.Conv2d(finer, finer, 3, padding=1)
        super().__init__(layers)
        nn.init.constant_(layers["contour"].bias, -2.5)

    def forward(self, folded: Tensor, cues: Tensor) -> tuple[Tensor, Tensor]:
        levels = [self["entry"](folded).relu_()]
        for level in range(1, len(WIDTHS)):
            maps = self[f"down{level}"](levels[-1])
            maps = (maps + self["cues"](cues) if level == CUE_LEVEL else maps).relu_()
            for depth in range(DEPTHS[level]):
                maps = maps + self[f"encode{level}{depth}"](maps).relu_()
            levels.append(maps)
        for level in reversed(range(len(WIDTHS) - 1)):
            coarse = self[f"up{level}"](levels[level + 1])
            maps = levels[level] + functional.interpolate(coarse, scale_factor=2, mode="bilinear")
            levels[level] = maps + self[f"decode{level}"](maps).relu_()
        return self["contour"](levels[0]), self["affinity"](levels[CUE_LEVEL])

    def weights(self) -> Arrays:
        """In the layout of `find_contours`."""
        weights = {}
        for name, layer in self.items():
            kernel = layer.weight.detach().permute(2, 3, 1, 0).numpy()
            weights[name] = kernel if len(kernel) == 3 else kernel.reshape(-1, kernel.shape[3])
            weights[f"{name}_bias"] = layer.bias.detach().numpy()
        return {name: np.ascontiguousarray(values, np.float16) for name, values in weights.items()}


def _border_shares(truths: np.ndarray) -> np.ndarray:
    """The share of people who drew a border at each pixel, spread a little and centred on the pixels."""
    drawn = np.mean([boundary_map(truth) for truth in truths], axis=0, dtype=np.float32)
    spread = cv2.GaussianBlur(cv2.blur(drawn, (2, 2)), (0, 0), BORDER_SIGMA) * 2.5 * BORDER_SIGMA
    return spread.clip(0, 1).astype(np.float16)


def _crop(example: Example, borders: np.ndarray, random: np.random.Generator) -> list[np.ndarray]:
    """A mirrored, recoloured crop: folded inputs, cues, folded borders, cell pairs and their agreement."""
    side = CROP // STRIDE
    top, left = (
        np.clip(random.integers(-3, n // STRIDE - side + 4), 0, n // STRIDE - side) for n in borders.shape
    )
    window = np.s_[top * STRIDE : top * STRIDE + CROP, left * STRIDE : left * STRIDE + CROP]
    people = np.moveaxis(example.truths, 0, 2)[window][STRIDE // 2 :: STRIDE, STRIDE // 2 :: STRIDE]
    maps = [
        example.maps["lab"][window],
        example.maps["cues"][top:, left:][:side, :side],
        borders[window],
        people,
    ]
    down, across, turn = random.choice([1, -1]), random.choice([1, -1]), random.random() < 0.3
    maps = [(m.swapaxes(0, 1) if turn else m)[::down, ::across].astype(np.float32, order="C") for m in maps]
    lab, cues, borders, people = maps
    hue, chroma, gain = random.normal(0, 0.4), np.exp(random.normal(0, 0.25)), np.exp(random.normal(0, 0.15))
    cos, sin = chroma * np.cos(hue), chroma * np.sin(hue)
    offset = 50 * (1 - gain) + random.normal(0, 6)
    lab = cv2.transform(lab, np.array([[gain, 0, 0, offset], [0, cos, -sin, 0], [0, sin, cos, 0]]))
    first = random.integers(side, size=(2, PAIRS))
    second = (first + random.normal(0, 6, (2, PAIRS)).round().astype(int)).clip(0, side - 1)
    agreement = (people[*first] == people[*second]).mean(axis=1, dtype=np.float32)
    pairs = np.stack([first[0] * side + first[1], second[0] * side + second[1]])

    def folded(values: np.ndarray) -> np.ndarray:
        return values.reshape(CROP // 2, 2, CROP // 2, -1).swapaxes(1, 2).reshape(CROP // 2, CROP // 2, -1)

    return [folded(pixel_inputs(lab)), cues, folded(borders), pairs, agreement]


def _orthogonalised(matrix: Tensor) -> Tensor:
    """Singular values moved near 1 by the Newton-Schulz iteration of the Muon optimiser."""
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = 3.4445 * matrix + (2.0315 * gram @ gram - 4.775 * gram) @ matrix
    return matrix


def fit_contours(examples: Sequence[Example], steps: int) -> Arrays:
    """Muon moves the kernels and Adam the rest, on a loss for the borders and one for the embedding."""
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    random = np.random.default_rng(0)
    pools = {name: [(e, _border_shares(e.truths)) for e in examples if e.source == name] for name in ANY}
    network = Network(4, examples[0].maps["cues"].shape[2]).to(memory_format=torch.channels_last)
    kernels = [layer.weight for name, layer in network.items() if name not in ("contour", "affinity")]
    others = [values for values in network.parameters() if all(values is not kernel for kernel in kernels)]
    adam = torch.optim.Adam(others, betas=(0.9, 0.99), fused=True)
    velocities, recent = [torch.zeros_like(kernel) for kernel in kernels], np.zeros(2)
    for step in range(steps):
        sources = [
            random.choice(list(ANY), p=list(ANY.values())) if name == "any" else name for name in BATCH
        ]
        crops = [_crop(*pools[name][random.integers(len(pools[name]))], random) for name in sources]
        inputs, cues, borders, pairs, agreement = (
            torch.from_numpy(np.stack(p)) for p in zip(*crops, strict=True)
        )
        odds, embedding = network(inputs.permute(0, 3, 1, 2), cues.permute(0, 3, 1, 2))
        cells, crop = embedding.flatten(2).transpose(1, 2), torch.arange(len(crops))[:, None]
        distance = (cells[crop, pairs[:, 0]] - cells[crop, pairs[:, 1]]).square().sum(dim=2)
        border_loss = functional.binary_cross_entropy_with_logits(
            odds.permute(0, 2, 3, 1), borders, pos_weight=torch.tensor(BORDER_WEIGHT)
        )
        pair_loss = functional.binary_cross_entropy_with_logits(4 - 2 * (distance + 0.01).sqrt(), agreement)
        network.zero_grad()
        (border_loss + PAIR_WEIGHT * pair_loss).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        pace = min((step + 1) / 50, 1, (1 - step / steps) / 0.8)
        adam.param_groups[0]["lr"] = VECTOR_RATE * pace
        adam.step()
        with torch.no_grad():
            for kernel, velocity in zip(kernels, velocities, strict=True):
                ahead = kernel.grad + MOMENTUM * velocity.mul_(MOMENTUM).add_(kernel.grad)
                change = _orthogonalised(ahead.flatten(1)).view(kernel.shape)
                kernel.mul_(1 - RATE * pace * DECAY).sub_(change, alpha=RATE * pace)
        recent += border_loss.item(), pair_loss.item()
        if (step + 1) % 200 == 0:
            print(
                f"step {step + 1}: losses {(recent / 200).round(4)}, {time.process_time():.0f} s", flush=True
            )
            recent[:] = 0
    return network.weights()
