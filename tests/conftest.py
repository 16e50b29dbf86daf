import os

import pytest


def pytest_runtest_setup(item):
    if item.get_closest_marker("heavy") and os.environ.get("CARTWRIGHT_HEAVY") != "1":
        pytest.skip("set CARTWRIGHT_HEAVY=1")
