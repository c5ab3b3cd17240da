"""Dissimilarities between items, a block at a time. `inputs` has checked the items before."""
