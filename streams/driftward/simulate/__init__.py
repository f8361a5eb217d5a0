"""Simulated fleets and clinics with named faults."""
