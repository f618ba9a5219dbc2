"""Run records, their store, and the tables derived from them."""
