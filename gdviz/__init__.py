"""Watch gradient descent on your own data, and take the model anywhere."""

__version__ = "0.1.0"
