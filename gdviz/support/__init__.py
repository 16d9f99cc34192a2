"""What every layer needs: errors, limits, progress and safe writing."""
