"""Fitting recipes, estimating their quality, searching and updating."""
