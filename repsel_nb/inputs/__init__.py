"""Users' input, checked once and turned into what the solvers see."""
