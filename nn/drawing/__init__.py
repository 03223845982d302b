"""A page to draw on, and the small server on this computer that reads the drawings with a model."""
