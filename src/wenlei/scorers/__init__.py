"""Vectors to class scores, from plain arrays."""
