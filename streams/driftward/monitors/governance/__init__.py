"""AEGIS (arXiv 2603.22322): the drift score, the P1 to P4 decision and its alarms."""
