"""The Faust worker: Kafka's messages through the engine into the database, exactly once."""
