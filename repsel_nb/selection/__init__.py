"""Representatives from pairwise dissimilarities (Elhamifar, Sapiro and Vidal)."""

from .api import select
from .path import LambdaPath, lambda_path
from .plateaus import Plateau
from .result import Selection
from .session import Session
from .theorems import Thresholds, thresholds

__all__ = [
    "LambdaPath",
    "Plateau",
    "Selection",
    "Session",
    "Thresholds",
    "lambda_path",
    "select",
    "thresholds",
]
