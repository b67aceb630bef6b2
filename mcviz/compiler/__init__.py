"""Typed formulas: parsing, derivatives, bounds and machine code."""
