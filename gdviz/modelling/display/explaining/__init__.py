"""What the Model and Predict views and the report show, as charts and tables."""
