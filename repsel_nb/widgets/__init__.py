"""The live explorers.

Each has three parts: an immutable state that knows how to answer a change, a widget whose traits
show that state, and plain JavaScript in `js/` that draws its scene on a canvas.
"""

from .lambda_explorer import LambdaExplorer
from .linked import LinkedViews, explore
from .sec_graph import SECGraph, explore_sec
from .z_viewer import ZViewer

__all__ = ["LambdaExplorer", "LinkedViews", "SECGraph", "ZViewer", "explore", "explore_sec"]
