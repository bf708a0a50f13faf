import os
from contextlib import closing

import pytest

from shapeyard.datasets.synthetic import write_sample
from tests.cluster.rig import QUICK, Rig
from tests.cluster.servers import S3Server


@pytest.fixture(scope="session")
def dataset(tmp_path_factory):
    """18 shapes, which make three units of extraction and only three folds."""
    folder = tmp_path_factory.mktemp("cluster") / "shapes"
    write_sample(folder, per_class=3)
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


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    with closing(S3Server(tmp_path_factory.mktemp("s3"))) as server:
        server.start()
        yield server


@pytest.fixture
def store_kind():
    """A test may name its own. `SHAPEYARD_TEST_STORE=bucket` runs all the others on a bucket."""
    return os.environ.get("SHAPEYARD_TEST_STORE", "folder")


@pytest.fixture
def rig(request, tmp_path, monkeypatch, store_kind):
    lease = getattr(request, "param", 2)
    monkeypatch.setenv("SHAPEYARD_LEASE_SECONDS", str(lease or ""))
    s3 = request.getfixturevalue("s3") if store_kind == "bucket" else None
    with closing(Rig(tmp_path, lease, s3=s3)) as rig:
        yield rig
