import gc
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

# Several test processes share the cores, and BLAS's waiting threads would spin on them.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# At the default, much of the imports' time goes into looking for garbage among them.
gc.set_threshold(50_000)

ROOT = Path(__file__).parent.parent
collect_ignore = ["cluster/launcher.py"]  # Importing it loads every kernel.

#: The tests of each of these folders share costly fixtures.
_WHOLE_FOLDERS = ("explore", "pipeline", "report")
#: Long groups start first, so that short ones fill the end.
_FIRST = ("bucket", "cluster", *_WHOLE_FOLDERS, "test_manual", "test_install", "test_compose")
#: These go with the tests on a bucket, which makes the cluster's two groups about equally long.
_BESIDE_THE_BUCKET = ("test_bucket", "test_job", "test_dispatch", "test_operating", "test_run")


def _group_of(item):
    """The cluster's tests mostly wait, so two processes run them while the others compute."""
    folder, module = item.path.parent.name, item.path.stem
    if folder == "cluster" and module != "test_compose":
        return "bucket" if module in _BESIDE_THE_BUCKET or "bucket" in item.name else "cluster"
    return folder if folder in _WHOLE_FOLDERS else module


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """Under `--dist loadgroup`, one process runs a whole group and makes its fixtures once."""
    if config.getoption("loadgroup", False):
        for item in items:
            item.add_marker(pytest.mark.xdist_group(_group_of(item)))
        ranks = {group: rank for rank, group in enumerate(_FIRST)}
        items.sort(key=lambda item: ranks.get(_group_of(item), len(ranks)))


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
def browser():
    from playwright.sync_api import sync_playwright

    # The first has no windows to draw, and opens a page in a third of the time.
    names = ("chromium-headless-shell", "chromium", "chromium-browser", "chrome")
    found = next(filter(None, map(shutil.which, names)), None)
    if found is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("no chromium on PATH")
    offline = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found, args=offline)


@pytest.fixture(scope="module")
def few_damaged_copies():
    """They take most of a small fit's time, and matter only to the tests of damage."""
    with pytest.MonkeyPatch.context() as patch:
        for bound in ("_LEAST_BUDGET", "_MOST_BUDGET"):
            patch.setattr(f"shapeyard.learning.combined.damage.{bound}", 150)
        yield
