import pytest
from hypothesis import settings

from tests.support.lab import Lab
from tests.support.model import vosk_model

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="Run the slow tests too.")


def pytest_collection_modifyitems(config, items):
    """A test in the lab runs in real time, so it is slow unless it is marked as a smoke test."""

    def is_slow(item):
        in_lab = "lab" in item.fixturenames and not item.get_closest_marker("smoke")
        return in_lab or item.get_closest_marker("slow")

    if not config.getoption("--all"):
        config.hook.pytest_deselected(items=[item for item in items if is_slow(item)])
        items[:] = [item for item in items if not is_slow(item)]


@pytest.fixture(scope="session")
def model():
    """The folder of the real Vosk model."""
    return vosk_model()


@pytest.fixture
def lab(model):
    with Lab(model) as lab:
        yield lab
