"""Connecting to Kafka, creating its topics, producing events and subscribing to alarms."""
