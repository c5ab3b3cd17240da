from ..covering.feasibility import find_cover as find_cover
