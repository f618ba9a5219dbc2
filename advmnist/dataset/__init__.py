"""Reading, freezing and publishing the splits."""
