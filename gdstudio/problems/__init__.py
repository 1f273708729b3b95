"""What is minimized: models and losses on data, surfaces, and their curvature."""
