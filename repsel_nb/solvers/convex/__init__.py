"""The methods for program (4)."""
