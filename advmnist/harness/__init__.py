"""Training models on splits, and scoring predictions made elsewhere."""
