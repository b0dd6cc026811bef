"""Term counts to vectors: selection, weighting and reduction."""
