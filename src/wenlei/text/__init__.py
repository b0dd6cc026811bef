"""Texts to term counts: normalising, segmenting and n-grams."""
