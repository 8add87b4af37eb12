"""Vectors by key: queries, evaluation, pictures and files."""

from w2vrs.vectors._evaluation import AnalogyScores, PairScores, SectionScore
from w2vrs.vectors._keyed_vectors import KeyedVectors

__all__ = ["AnalogyScores", "KeyedVectors", "PairScores", "SectionScore"]
