"""The judge of scan sources: the frame in which the clinic monitor and governance run."""
