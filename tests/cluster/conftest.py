import os
from contextlib import closing

import pytest

from shapeyard.datasets.synthetic import write_sample
from tests.cluster.rig import QUICK, ROOT, Rig


@pytest.fixture(scope="session", autouse=True)
def _importable_launcher():
    """The fork server does not inherit `sys.path`."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
        yield


@pytest.fixture(scope="session")
def dataset(tmp_path_factory):
    """24 shapes, which make three units of extraction."""
    folder = tmp_path_factory.mktemp("cluster") / "shapes"
    write_sample(folder, per_class=8, classes=3)
    return folder


def run_undisturbed(folder, *arguments):
    with closing(Rig(folder)) as rig:
        rig.shapeyard("run", *arguments, "--out", folder / "result", "--processes", 1)
    return folder / "result"


@pytest.fixture(scope="session")
def undisturbed(dataset, tmp_path_factory):
    """The quick job's result from a single undisturbed process."""
    return run_undisturbed(tmp_path_factory.mktemp("undisturbed"), dataset, *QUICK)


@pytest.fixture(scope="session")
def undisturbed_default(dataset, tmp_path_factory):
    """The same for the default job, with every method."""
    return run_undisturbed(tmp_path_factory.mktemp("undisturbed"), dataset)


@pytest.fixture
def rig(request, tmp_path, monkeypatch):
    lease = getattr(request, "param", 2)
    monkeypatch.setenv("SHAPEYARD_LEASE_SECONDS", str(lease or ""))
    rig = Rig(tmp_path, lease)
    yield rig
    rig.close()
