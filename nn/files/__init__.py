"""Reading and writing. Nothing here knows about the engine."""
