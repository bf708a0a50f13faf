import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

# Several test processes share the cores, and BLAS's waiting threads would spin on them.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def data():
    """The folder of public benchmark sets."""
    folder = Path(os.environ.get("SHAPEYARD_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop(f"no benchmark sets in {folder}; set SHAPEYARD_DATA")
    return folder


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    """Migrated models go here, and not into the cache of whoever runs the tests."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="module")
def few_damaged_copies():
    """They take most of a small fit's time, and matter only to the tests of damage."""
    with pytest.MonkeyPatch.context() as patch:
        for bound in ("_LEAST_BUDGET", "_MOST_BUDGET"):
            patch.setattr(f"shapeyard.learning.combined.damage.{bound}", 150)
        yield
