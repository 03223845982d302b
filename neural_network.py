"""Train a neural network. Try `python neural_network.py --help`.

nn/training.py runs the epochs, and nn/engine/epoch.py does the backpropagation.
"""

from nn.cli import main

if __name__ == "__main__":
    main()
