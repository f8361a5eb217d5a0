"""Everything that speaks to Kafka: the worker, its topics, and the producer."""
