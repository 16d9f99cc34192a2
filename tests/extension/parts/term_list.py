"""A further export."""


def encode(model):
    return "\n".join(model.coefficients).encode()
