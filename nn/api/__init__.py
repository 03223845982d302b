"""What a Python caller uses: `nn.read`, `nn.train`, `nn.load`, and the model that the last two give."""
