"""The benchmark: the product and its peers, timed in turns."""
