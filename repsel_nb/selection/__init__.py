"""Representatives from pairwise dissimilarities (Elhamifar, Sapiro and Vidal)."""

from .api import lambda_path, select, thresholds
from .path import LambdaPath
from .plateaus import Plateau
from .result import Selection
from .session import Session
from .theorems import Thresholds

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
