import pytest
from hypothesis import HealthCheck, settings

import pyaclnn

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=120, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def default_settings():
    threads = pyaclnn.get_threads()
    yield
    pyaclnn.set_soc(None)
    pyaclnn.set_threads(threads)
