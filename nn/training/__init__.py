"""Training runs: the starting weights, the epochs, the rate of each batch, and checkpoints."""
