"""The methods for program (3), and for exactly k rows."""
