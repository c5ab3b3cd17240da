"""What bounds a solve: its time and work, its memory, and the tuning constants."""
