"""The controls that a scene can show or leave out."""

CONTROLS = {
    "data": "Target, features and terms",
    "surface": "Surface",
    "generator": "Generator",
    "task": "Kind of model",
    "delta": "Huber δ",
    "scaling": "Scaling",
    "degree": "Degree",
    "lam": "Penalty λ",
    "l1_ratio": "Ridge or lasso, beside λ",
    "holdout": "Hold-out and more",
    "cost": "The cost's formula",
    "solver": "Solver",
    "alpha": "Step size α",
    "momentum": "Momentum β",
    "options": "The solver's other settings",
    "start": "Start and schedule",
    "improve": "Improve, and its steps",
    "compare": "Keep, Compare and Export",
}
"""Their labels, by the names that `Views.controls` holds."""
