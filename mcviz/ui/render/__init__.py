"""Plots on screen, with pyqtgraph."""
