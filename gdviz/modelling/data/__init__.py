"""From a table to the rows and terms that are trained on."""
