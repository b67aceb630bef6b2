"""Running, finding and saving experiments. It knows models by name only."""
