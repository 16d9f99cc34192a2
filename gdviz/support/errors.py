"""The two exceptions that gdviz raises on purpose."""


class GdvizError(ValueError):
    """Bad input. The message names the cause and a remedy, and is fit to show as it is."""


class Cancelled(Exception):
    """Raised by a progress callback to abandon the work that called it."""
