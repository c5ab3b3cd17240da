"""Pictures. A scene is computed once as plain arrays; matplotlib and the widgets only draw it."""

from .api import plot

__all__ = ["plot"]
