"""What shows only across a fleet: cohorts that fare worse, shared causes, and silence."""
