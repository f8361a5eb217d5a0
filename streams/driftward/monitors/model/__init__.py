"""The model on a wearable: whether its output has moved, and whether it still matches the truth."""
