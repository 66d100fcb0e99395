import pytest
from table import route


@pytest.fixture(scope="session")
def router():
    return route
