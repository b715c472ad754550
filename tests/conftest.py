import shlex

import pytest
from hypothesis import HealthCheck, settings
from support.device import lib, ok

import pyaclnn
from pyaclnn.__main__ import main

# These run in an environment of their own.
collect_ignore = ["clients/through_torch_npu"]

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


@pytest.fixture(scope="module")
def device():
    ok(lib.aclrtSetDevice(0))
    yield
    ok(lib.aclrtResetDevice(0))


@pytest.fixture
def fresh_device():
    ok(lib.aclrtSetDevice(0))
    yield
    lib.aclrtResetDeviceForce(0)


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs a line of the pyaclnn command in an empty folder, and gives its status and all that it printed."""
    monkeypatch.chdir(tmp_path)
    return lambda line: (main(shlex.split(line)), "".join(capsys.readouterr()))
