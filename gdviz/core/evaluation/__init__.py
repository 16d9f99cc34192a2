"""How good a fit is: metrics, cross-validation, selection and standard errors."""
