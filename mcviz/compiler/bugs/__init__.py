"""The BUGS language: from a model's text and its data to a graph of nodes."""
