"""Pure numerics, shared by the stream and by `compare`."""
