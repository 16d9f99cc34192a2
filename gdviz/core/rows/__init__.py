"""From columns to terms, their summary, and the coordinates θ that a scaling gives them."""
