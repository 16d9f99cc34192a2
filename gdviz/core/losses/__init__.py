"""The error of one row, ℓ(h, y), for its score h = θᵀx. A family names the loss that it uses."""
