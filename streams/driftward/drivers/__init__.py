"""What joins the engine to the store: start-up, and the driver that needs no Kafka."""
