"""Where dissimilarities live: in a matrix, in a sparse matrix, or computed when asked for.

Every kind answers the questions of `base.Costs`, so every solver works on every kind.
"""
