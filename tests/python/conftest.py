import pytest

from cli.program import count_gpus


@pytest.fixture(scope="session")
def gpu():
    if not count_gpus():
        pytest.skip("no GPU")
