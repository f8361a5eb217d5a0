"""Evidence in, verdict out. Nothing here does I/O or reads a clock."""
