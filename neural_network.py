"""Train a neural network. Try `python neural_network.py --help`.

The network and backpropagation are in nn/network/backpropagation.py, in about a hundred lines of NumPy.
nn/training/run.py shuffles the samples and runs the epochs. docs/network.md shows the way through the rest.
"""

from nn.cli import main

if __name__ == "__main__":
    main()
