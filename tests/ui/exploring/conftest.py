import pytest

from tests.modelling.exploring.homes import homes


@pytest.fixture
def opened(app, tmp_path):
    """Opens a synthetic frame, with its last column as the target."""

    def open_frame(frame):
        frame.to_csv(tmp_path / "synthetic.csv", index=False)
        app.open(tmp_path / "synthetic.csv").workspace.editor.change(target=frame.columns[-1])
        return app.settle()

    return open_frame


@pytest.fixture
def frame(opened):
    opened(found := homes())
    return found
