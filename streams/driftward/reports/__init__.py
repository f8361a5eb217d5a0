"""Incident reports: what moved, its likely causes, what cannot be verified and what to do."""
