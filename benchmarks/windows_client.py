"""`Client` under Wine against a Linux worker and a bucket. Run `scripts/wine.sh` once before.

python -m benchmarks.windows_client
"""

import os
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

from shapeyard.datasets.synthetic import write_sample
from tests.cluster.rig import QUICK, ROOT, Rig, assert_same_result
from tests.cluster.servers import S3Server

ON_WINDOWS = """
import os
os.environ.update({variables!r})
from shapeyard import Client
datasets = dict(shapes=dict(path="shapes", methods="skeleton-paths"))
os.chdir({folder!r})
(outcome,) = Client().dispatch(datasets, "results")
print(outcome.state, outcome.error or "")
"""

if __name__ == "__main__":
    wine = Path(os.environ.get("SHAPEYARD_WINE_ROOT", ROOT / ".tools" / "wine"))
    with tempfile.TemporaryDirectory(dir=wine / "tmp") as temporary:
        folder = Path(temporary)
        dataset = write_sample(folder / "shapes", per_class=8, classes=3)
        with closing(S3Server(folder / "s3")) as s3:
            s3.start()
            with closing(Rig(folder, lease=None, s3=s3)) as rig:
                rig.worker()
                code = ON_WINDOWS.format(variables=rig.environment, folder=f"Z:/tmp/{folder.name}")
                subprocess.run([ROOT / "scripts" / "wine.sh", "-c", code], check=True)
                job = rig.shapeyard("submit", dataset, *QUICK).stdout.strip()
                assert_same_result(folder / "results" / "shapes", rig.result(job))
    print("the same result as from a client on Linux")
