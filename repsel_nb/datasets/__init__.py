"""Real data sets and seeded generators.

`load_sat` and the `make_` functions work offline. `load_clip` and `load_document` read from
packages in the `lab` extra. The other loaders download once, into the folder that the environment
variable REPSEL_DATA names, or else the user's cache folder.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
