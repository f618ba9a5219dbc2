"""Recipes, and the one torch training loop that the builders and the harness share."""
