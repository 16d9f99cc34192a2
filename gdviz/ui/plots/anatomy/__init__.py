"""Pictures of the one step at the playhead, and of what decides how many steps it takes."""
