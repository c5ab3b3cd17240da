"""Whether dissimilarities between feature rows are stored, indexed or computed every time."""

from .base import Costs
from .computed import ComputedCosts
from .tree import MIN_POINTS, TreeCosts, suits_a_tree

# Feature rows become a matrix up to this many pairs (290 MB), and are computed on demand beyond.
STORE_LIMIT = 36_000_000


def quickest(costs: Costs) -> Costs:
    """The same dissimilarities, in the form that is quickest to solve with."""
    if not isinstance(costs, ComputedCosts):
        return costs
    if costs.shape[1] >= MIN_POINTS and costs.n_pairs >= MIN_POINTS**2 and suits_a_tree(costs):
        return TreeCosts(costs)
    return costs.stored() if costs.n_pairs <= STORE_LIMIT else costs
