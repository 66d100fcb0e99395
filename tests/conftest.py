import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=60, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data sets; see docs/architecture.md."""
    folder = os.environ.get("ROUTECONTRACT_DATA")
    if not folder:
        pytest.skip("set ROUTECONTRACT_DATA to the folder of public data sets")
    return Path(folder).resolve()
