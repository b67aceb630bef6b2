"""Samplers that know no target: each takes a log-density in any dimension, and can adapt while it warms up."""
