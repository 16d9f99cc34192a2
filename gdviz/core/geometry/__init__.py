"""Planes through θ, and the cost over them."""
