import pytest
from hypothesis import settings

from tests.support.service import serving

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=15, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    """One real service (gunicorn, Celery workers, Redis) for the tests that leave it unharmed."""
    with serving(tmp_path_factory.mktemp("service")) as client:
        yield client
