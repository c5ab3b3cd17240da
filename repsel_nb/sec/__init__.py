"""Self-expressive clustering: the learners and questions whose answers explain the rest."""

from .fit import fit_sec
from .fitting import Fitting
from .result import SECFit
from .session import SECSession, open_session

__all__ = ["Fitting", "SECFit", "SECSession", "fit_sec", "open_session"]
