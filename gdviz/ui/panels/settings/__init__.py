"""The controls of the settings: the sidebar, its sections, and the parts that the stage shares."""
