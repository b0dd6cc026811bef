"""Fitting the linear recipe to partitions that lie on other machines. Nothing here knows how they are reached."""
