"""Message types, and their decoding to columns."""
