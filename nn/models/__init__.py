"""A trained model: its layers and tensors, what it predicts, and its file."""
