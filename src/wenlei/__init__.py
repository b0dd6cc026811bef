"""Fast, accurate Chinese text classification on a CPU."""
