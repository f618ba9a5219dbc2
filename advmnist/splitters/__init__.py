"""Ways to choose a hard test set. They work on arrays and scoring functions, and know nothing of MNIST."""
