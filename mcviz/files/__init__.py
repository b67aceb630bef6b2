"""Reading and writing: traces, saved runs and users' data."""
