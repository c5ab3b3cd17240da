"""Representatives from pairwise dissimilarities (Elhamifar, Sapiro and Vidal)."""

from .api import cover, k_path, lambda_path, select, thresholds
from .counts import KPath
from .path import LambdaPath
from .plateaus import Plateau
from .result import Selection
from .session import Session
from .theorems import Thresholds

__all__ = [
    "KPath",
    "LambdaPath",
    "Plateau",
    "Selection",
    "Session",
    "Thresholds",
    "cover",
    "k_path",
    "lambda_path",
    "select",
    "thresholds",
]
