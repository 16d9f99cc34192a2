import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

settings.register_profile("quick", max_examples=30, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def reference_data():
    folder = os.environ.get("GDVIZ_REFERENCE_DATA")
    if not folder:
        pytest.skip("GDVIZ_REFERENCE_DATA does not name the folder of reference data")
    return Path(folder)
