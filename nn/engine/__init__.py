"""The compiled engine. Start at epoch.py, which holds backpropagation, then read layers/."""
