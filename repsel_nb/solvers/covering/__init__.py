"""Covering targets within a radius, as 0/1 programs whose pairs cost nothing."""
