"""Judges each wearable against its own history, one day at a time."""
