"""Recipes, fitted pipelines, decisions and the model file."""
