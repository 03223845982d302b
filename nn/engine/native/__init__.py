"""What turns the engine's Python into machine code. No neural-network mathematics lives here."""
