"""Why a model predicts what it does: by row, by column, and at each threshold."""
