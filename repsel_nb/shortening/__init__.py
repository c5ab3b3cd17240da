"""Short forms: the few questions that best predict a test's total score."""

from .api import shorten
from .result import ShortForm

__all__ = ["ShortForm", "shorten"]
