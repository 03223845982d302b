"""One file for each kind of layer: its equations, `forward`, `backward`, and how it is set up.

In the equations x is a layer's input, y its output, and dx and dy are the errors dC/dx and dC/dy.
A layer's public attributes are what its compiled methods see; `_output` is the signal for the next layer.
"""
