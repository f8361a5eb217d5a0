"""Monitors measured on known faults, through the real engine."""
