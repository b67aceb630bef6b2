"""The models: parameters, kernels and exact answers."""
