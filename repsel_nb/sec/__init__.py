"""Self-expressive clustering: the learners and questions whose answers explain the rest."""

from .fit import fit_sec
from .result import SECFit
from .session import SECSession

__all__ = ["SECFit", "SECSession", "fit_sec"]
