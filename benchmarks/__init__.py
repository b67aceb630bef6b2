"""Timings beside the peers. Each module's `measure()` yields rows; `python -m benchmarks` prints them."""
