"""Webhooks: each alarm message to the receivers that want it, signed, until they accept it."""
