"""The window. Holds no mathematics."""

# pyqtgraph takes whichever Qt binding is already imported, and otherwise prefers PyQt.
import PySide6.QtCore  # noqa: F401
