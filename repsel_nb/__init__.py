"""Which few items stand for all the rest?

`select` picks representatives from pairwise dissimilarities, `fit_sec` from binary answers,
`plot` draws either result, and `explore` and `explore_sec` put them behind sliders.
"""

import lazy_loader

# The public names are listed in __init__.pyi. Each is imported on first use, so that a script
# that only selects never pays for matplotlib, cvxpy or the widgets.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
