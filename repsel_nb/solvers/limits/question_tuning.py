"""Tuning constants for quotas and covers. As in `tuning`, none decides whether a bound holds."""

# Quotas
LEAST_CHARGE = 0.2  # of a typical row's. A fee may be zero or less, and ρ is its inverse.
MAX_SEATINGS = 1_000_000  # Clusters times seats in groups, beyond which regrouping is too slow

# Work, in units of about a nanosecond
COVER_WORK = 2e9  # for a cover without `tol` or `time_limit`
FEASIBILITY_WORK = 5e9  # likewise, to decide whether k rows can serve every target
BRIEF_WORK = 1.5e9  # for the fewest rows where they are a side question, as in an error message
SETUP_WORK, SETUP_WORK_PER_PAIR = 2e6, 30  # to list and reduce a set-cover problem

# The fewest rows
LEAST_REDUCTION = 0.02  # Removing dominated rows and targets ends with a round that gains less.
FIRST_WORK_PER_PAIR, LEAST_TURN = 100, 1e5  # A part's first local search; then turns double.
CLOSING_ROWS = 6  # Branching can close a gap of about this many rows, and is not tried on more.
NODE_STIFFNESS = 8.0  # The root ends with a soft ρ, at which a node would gain little in its time.
REMOVAL_SAMPLE = 64  # The row to close is the least useful of this many.
MAX_PAIRS = 70_000_000  # Their pattern and its transpose take about 1 GB while they are reduced.
SAMPLE_PAIRS = 5_000_000  # With more, the first sample of targets has this many,
SAMPLE_GROWTH = 0.5  # and a round adds at most this share to it.

# The smallest radius
FEW_PAIRS = 100_000  # Up to here all targets take part. Beyond, those that were left out join:
FARTHEST = 3  # this many from each cluster.
FIRST_DECISION_WORK, DECISION_GROWTH = 3e7, 4  # A radius that needs more is put off until later.

# Lowering the total dissimilarity among equally good covers
TIE_PAIRS, TIE_PAIRS_PER_TARGET = 20_000, 12  # The rows nearest to the chosen ones, up to these
TIE_ROUNDS, TIE_GAIN = 5, 0.005  # They are listed again after a round that gains this share.
TIE_WORK = 3e5  # for perturbations, which is enough to settle a small problem
