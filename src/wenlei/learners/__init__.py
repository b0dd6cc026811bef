"""Learning algorithms, one a file. Each produces a scorer."""
