"""Scores of a segmentation against its truth. docs/measures.md defines every column."""

from texseg.measures.evaluation import evaluate
from texseg.measures.pooling import pool

__all__ = ["evaluate", "pool"]
