"""The search for good prices, which both the convex and the 0/1 methods build on."""
