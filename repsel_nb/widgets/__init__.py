"""The live explorers.

Each is a box of ipywidgets around a canvas. An immutable state knows how to answer a change, a
frame is all that the browser needs to show a state, and plain JavaScript in `js/` draws it.
"""

from .lambda_explorer import LambdaExplorer
from .linked import LinkedViews, explore
from .sec_graph import SECGraph, explore_sec
from .z_viewer import ZViewer

__all__ = ["LambdaExplorer", "LinkedViews", "SECGraph", "ZViewer", "explore", "explore_sec"]
