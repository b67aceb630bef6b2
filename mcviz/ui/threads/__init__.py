"""The threads behind the window."""
