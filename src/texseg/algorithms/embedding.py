"""The coordinates in which cells are compared: slow mixtures of texture features, pooled, and the details."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from texseg.algorithms import details, texture_bank
from texseg.algorithms.cell_filters import blur, pool
from texseg.algorithms.edge_pooling import pool_within_edges, typical_step
from texseg.algorithms.grids import enlarge, sample_at
from texseg.algorithms.kmeans import assign_kmeans, fit_kmeans
from texseg.algorithms.slow_features import fit_slow_features
from texseg.parallel import together
from texseg.scene import Arrays

SPARE_MIXTURES = 6  # beyond one a class
EDGE_SIGMA, WIDE_SIGMA = 8.0, 2.4  # cells of the texture features: pooling within edges, and across them
DRIFT_WEIGHT = 3.0  # of the differences between images, against those between neighbouring cells
SAMPLES = 2000  # cells that anything is fitted to
WORDS = 32  # typical combinations of the details, such as a nucleus or a lumen
WORD_SIGMA = 2.7  # cells of the details, over which words are counted
KINDS = {"oriented": lambda features: features, "isotropic": texture_bank.without_direction}


def _mixtures(features: np.ndarray, projection: np.ndarray) -> np.ndarray:
    return (projection.T @ features.reshape(-1, features.shape[2]).T).reshape(-1, *features.shape[:2])


def _pooled(mixtures: np.ndarray, step: float) -> np.ndarray:
    return np.concatenate(
        [pool_within_edges(mixtures, mixtures, step, EDGE_SIGMA), blur(mixtures, WIDE_SIGMA)]
    )


def fit_embedding(
    features: Sequence[np.ndarray],
    fine: Sequence[np.ndarray],
    valid: Sequence[np.ndarray],
    typical: np.ndarray,
    classes: int,
    alike: Sequence[int],
) -> tuple[Arrays, list[np.ndarray]]:
    """What `embed_texture` needs, and its result for each image.

    Images come as texture ``features`` (y, x, feature), ``fine`` details and ``valid`` cells, with some
    ``typical`` details (detail, cell). Those with the indices ``alike`` show the same things, so what
    differs between them is ignored.
    """

    def fit_kind(kind: str) -> tuple[Arrays, list[np.ndarray]]:
        maps = [KINDS[kind](own) for own in features]
        drift = None
        if len(alike) > 1:
            between = np.cov([maps[index][valid[index]].mean(axis=0) for index in alike], rowvar=False)
            drift = DRIFT_WEIGHT * (between + np.diag(between.diagonal()))
        projection = fit_slow_features(maps, valid, classes + SPARE_MIXTURES, most=SAMPLES, drift=drift)[1]
        mixtures = [_mixtures(own, projection) for own in maps]
        step = typical_step(mixtures, valid)
        return {kind: projection, f"{kind}_step": np.array(step)}, [_pooled(own, step) for own in mixtures]

    def fit_words() -> tuple[Arrays, list[np.ndarray]]:
        scale = 1 / (typical.std(axis=1) + np.float32(0.5))  # the floor is about a grey level
        words = {"word_scale": scale, "words": fit_kmeans(typical.T * scale, WORDS, iterations=6)}
        return words, [_count_words(words, own) for own in fine]

    parts, planes = zip(*together(*(partial(fit_kind, kind) for kind in KINDS), fit_words), strict=True)
    learned = {name: array for part in parts for name, array in part.items()}
    return learned, [np.concatenate(own) for own in zip(*planes, strict=True)]


def _count_words(learned: Arrays, fine: np.ndarray) -> np.ndarray:
    codes = assign_kmeans((fine.reshape(len(fine), -1) * learned["word_scale"][:, None]).T, learned["words"])
    present = np.eye(len(learned["words"]), dtype=np.float32).take(codes.reshape(fine.shape[1:]), axis=0)
    shares = pool(present, WORD_SIGMA, texture_bank.STRIDE // details.STRIDE)
    return np.sqrt(shares + np.float32(texture_bank.SHARE_FLOOR)).transpose(2, 0, 1).copy()


def embed_texture(learned: Arrays, features: np.ndarray, fine: np.ndarray) -> np.ndarray:
    """Coordinates (coordinate, y, x) on the grid of the texture ``features``, from them and the details."""

    def embed_kind(kind: str) -> np.ndarray:
        return _pooled(_mixtures(KINDS[kind](features), learned[kind]), float(learned[f"{kind}_step"]))

    return np.concatenate(
        together(*(partial(embed_kind, kind) for kind in KINDS), partial(_count_words, learned, fine))
    )


def coordinates_at(texture: np.ndarray, fine: np.ndarray, y: np.ndarray, x: np.ndarray) -> np.ndarray:
    """`coordinates` at some pixels, as (coordinate, pixel)."""
    grids = (texture, texture_bank.STRIDE), (fine, details.STRIDE)
    return np.concatenate([sample_at(planes.transpose(1, 2, 0), stride, y, x).T for planes, stride in grids])


def coordinates(texture: np.ndarray, fine: np.ndarray, top: int, bottom: int) -> np.ndarray:
    """`embed_texture`'s coordinates followed by the details ``fine``, in some rows of the grid of those."""
    shape = bottom - top, fine.shape[2]
    return np.concatenate(
        [enlarge(texture, texture_bank.STRIDE // details.STRIDE, shape, top), fine[:, top:bottom]]
    )


def families(learned: Arrays, detail_names: Sequence[str]) -> np.ndarray:
    """The family of each of `coordinates`."""
    texture = [kind + pooling for kind in KINDS for pooling in ("", "-wide") for _ in learned[kind].T]
    return np.array(
        [*texture, *["words"] * len(learned["words"]), *(name.split()[0] for name in detail_names)]
    )
