"""Rows of captioned controls, some of which can be folded away."""

from PySide6.QtWidgets import QFormLayout, QLayout, QWidget

from gdviz.ui.widgets.basics import boxed, column, digits_wide, label, on_theme, tool


class Form(QFormLayout):
    def __init__(self, *rows: tuple[str, QWidget | QLayout]) -> None:
        super().__init__()
        self.setContentsMargins(0, 0, 0, 0)
        self.setVerticalSpacing(4)
        self.setHorizontalSpacing(6)
        self.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for title, control in rows:
            if title:
                self.addRow(caption(title), control)
            else:
                self.addRow(control)


def caption(text: str) -> QWidget:
    """All captions are as wide, so that the controls line up from one form to the next."""
    widget = label(text)
    on_theme(widget, lambda: widget.setMinimumWidth(digits_wide(9)))
    return widget


def heading(text: str) -> QWidget:
    return label(text.upper(), faint=True, bold=True)


def folded(title: str, name: str, form: Form) -> QWidget:
    """A heading with a button that unfolds `form` below it."""
    body = boxed(form)
    toggle = tool(title, name)
    toggle.setCheckable(True)

    def unfold(shown: bool) -> None:
        toggle.setText(f"{'▾' if shown else '▸'} {title}")
        body.setVisible(shown)

    toggle.toggled.connect(unfold)
    whole = boxed(column(toggle, body, spacing=2))
    unfold(False)
    return whole
