"""How good predictions are: accuracy, confusion, and marks for prediction files."""
