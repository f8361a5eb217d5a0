"""What runs Driftward: servers for development, the image, dashboards and deployment files."""
