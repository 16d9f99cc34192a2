import pytest

from tests.modelling.explaining.homes import homes


@pytest.fixture
def fit(app, tmp_path):
    """Opens synthetic homes, and trains on them to the optimum."""

    def fit(target="price", features=("area", "year", "town"), **changes):
        homes().to_csv(tmp_path / "homes.csv", index=False)
        app.open(tmp_path / "homes.csv").workspace.editor.change(target=target)
        app.workspace.editor.change(features=features, solver=None, **changes)
        return app.settle()

    return fit
