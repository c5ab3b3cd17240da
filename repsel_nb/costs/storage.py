"""Whether dissimilarities between feature rows are stored, indexed or computed every time."""

from ..metrics.euclidean import ByProduct
from .base import Costs
from .computed import ComputedCosts
from .kept import KeptCosts
from .products import ProductCosts
from .tree import MIN_POINTS, TreeCosts, suits_a_tree

# Feature rows become a matrix up to this many pairs (290 MB), and are computed on demand beyond.
STORE_LIMIT = 36_000_000
# For one matrix product, keeping only the cheap pairs is quicker from this many on.
SMALL_PRODUCT = 6_250_000


def quickest(costs: Costs) -> Costs:
    """The same dissimilarities, in the form that is quickest to solve with."""
    if not isinstance(costs, ComputedCosts):
        return costs
    if costs.shape[1] >= MIN_POINTS and costs.n_pairs >= MIN_POINTS**2 and suits_a_tree(costs):
        return TreeCosts(costs)
    is_long = isinstance(costs.metric, ByProduct)
    if costs.n_pairs <= (SMALL_PRODUCT if is_long else STORE_LIMIT):
        return costs.stored()
    return KeptCosts(ProductCosts(costs) if is_long else costs)
