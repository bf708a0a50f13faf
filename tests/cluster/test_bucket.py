"""A real S3 server as the store and as the home of a dataset, when it behaves and when not."""

import os
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from unittest.mock import patch

import pytest

from shapeyard.errors import ShapeyardError
from shapeyard.s3 import BucketAddress, S3Client, require_keys
from shapeyard.storage.store import Store, new_job_id
from shapeyard.tasks.draft import Draft
from shapeyard.tasks.plan import Unit
from tests.cluster.rig import QUICK, assert_same_result, forgive_nothing, on_both_stores, until
from tests.cluster.servers import ACCESS_KEY, BUCKET, SECRET_KEY, s3_variables
from tests.faulty_child import SPAWN


@pytest.fixture
def store_kind():
    return "bucket"


def assert_no_key_in(*texts):
    assert not [text for text in texts if ACCESS_KEY in str(text) or SECRET_KEY in str(text)]


@on_both_stores
def test_both_back_ends_keep_the_same_promises(rig):
    backend, copy = rig.store.backend, rig.folder / "copy"
    with ThreadPoolExecutor(8) as threads:
        assert len(set(threads.map(lambda _: rig.store.prepare(), range(3)))) == 1
        won = list(threads.map(lambda n: backend.create("jobs/a/race", b"%d" % n), range(3)))
    assert [b"%d" % n for n in range(3) if won[n]] == [backend.read("jobs/a/race")]

    large = os.urandom(17 << 20)  # A bucket takes it in parts.
    (temporary := backend.temporary_path("jobs/a/b/large")).write_bytes(large)
    backend.create_from("jobs/a/b/large", temporary)
    backend.copy_to("jobs/a/b/large", copy)
    assert (copy.read_bytes() == large, temporary.exists()) == (True, False)

    backend.create("jobs/ab/other")
    assert sorted(backend.names("jobs/a")) == ["b", "race"]
    assert backend.last_change("jobs/a") == pytest.approx(time.time(), abs=60)
    backend.delete_folder("jobs/a")
    backend.delete("jobs/a/race")
    assert (backend.exists("jobs/a/race"), backend.exists("jobs/ab/other")) == (False, True)
    assert (backend.last_change("jobs/a"), backend.names("jobs/none")) == (0, [])
    with pytest.raises(FileNotFoundError):
        backend.read("jobs/a/race")


@pytest.mark.parametrize(
    ("trouble", "cause"),
    [
        ({"AWS_SECRET_ACCESS_KEY": "wrong"}, "it refuses the keys"),
        ({"AWS_ACCESS_KEY_ID": "wrong"}, "it refuses the keys"),
        ({"SHAPEYARD_STORE": "s3://missing/prefix"}, "there is no such bucket"),
        ("ignore conditions", "ignores create-only writes"),
        (403, "access is denied"),
        ("away", "does not answer"),
    ],
)
def test_a_bucket_that_cannot_serve_gives_one_line(rig, dataset, trouble, cause):
    variables = trouble if isinstance(trouble, dict) else {}
    if not variables:
        methods = ["PUT"] if trouble == "ignore conditions" else ["GET", "PUT"]
        rig.proxy.fault = lambda method, path: trouble if method in methods else None
    commands = [
        rig.start(*each, **variables) for each in (["status"], ["submit", dataset], ["worker"])
    ]
    for command in commands:
        assert command.wait(30).exit_code == 1
        (line,) = command.stderr.splitlines()
        assert line.startswith("error: cannot use s3://")
        assert cause in line
        assert_no_key_in(line)


def test_without_keys_no_client_is_made():
    with pytest.raises(ShapeyardError, match="a bucket needs keys"):
        require_keys({"AWS_REGION": "eu-west-1", "AWS_ACCESS_KEY_ID": ""})
    require_keys({"AWS_EC2_METADATA_DISABLED": "false"})


@pytest.mark.parametrize("url", ["s3://", "s3://key:s3cr@bucket/a", "s3://bucket/../s3cr"])
def test_a_malformed_url_is_not_quoted(url):
    with pytest.raises(ShapeyardError, match="must look like") as caught:
        BucketAddress.parse(url)
    assert "s3cr" not in str(caught.value)


@pytest.mark.parametrize("location", ["s3:/bucket/prefix", "gs://bucket"])
def test_another_url_is_not_taken_for_a_folder(location):
    with pytest.raises(ShapeyardError, match="a store is a folder or"):
        Store.at(location)


def test_a_large_file_that_is_there_already_is_no_outage(rig):
    with (
        patch.dict(os.environ, rig.environment),
        patch("shapeyard.s3._TRANSFER_RETRY_SECONDS", 0.1),
    ):
        client = S3Client(BucketAddress.parse(rig.location))
    (rig.folder / "large").write_bytes(content := os.urandom(12 << 20))
    for _ in range(2):
        client.upload("large", rig.folder / "large")
    assert client.read("large") == content


def test_a_job_survives_slow_refused_and_cut_requests(rig, dataset, undisturbed):
    faults = {"PUT": [503, "cut upload", 409, "lose answer", 500], "GET": ["cut download", 503]}
    numbers, struck = {"PUT": count(), "GET": count()}, Counter()

    def every_fourth(method, path):
        if method in faults and "?" not in path and (number := next(numbers[method])) % 4 == 0:
            fault = faults[method][number // 4 % len(faults[method])]
            struck[fault] += 1
            return fault
        return None

    # A cache too small for any file makes every read a download.
    worker = rig.worker(SHAPEYARD_CACHE_GB="0.000001")
    rig.proxy.delay, rig.proxy.fault = 0.01, every_fourth
    assert_same_result(rig.result(rig.submit(dataset)), undisturbed)
    assert struck.keys() == {*faults["PUT"], *faults["GET"]}
    assert len(list((rig.folder / "cache").glob("[!.]*"))) <= 1

    rig.proxy.fault = lambda method, path: None
    with patch.dict(os.environ, rig.environment):
        client = S3Client(BucketAddress.parse(rig.location))
    assert_no_key_in(worker.stderr, *(client.read(each.key) for each in client.objects("")))


@pytest.mark.parametrize("rig", [1], indirect=True)
def test_an_outage_is_told_and_counts_against_no_unit(rig, dataset, undisturbed):
    worker = rig.worker(prelude=forgive_nothing)
    with rig.holding("gather"):
        job = rig.submit(dataset)
        until(lambda: rig.started(stage="gather"))
        rig.proxy.fault = lambda method, path: 403 if method == "PUT" and ".h5" in path else None
    until(lambda: len(rig.started(stage="gather")) > 1)
    until(lambda: "access is denied" in str(rig.client.status(job).warnings))

    watch = rig.client.watch(job)
    next(watch)
    rig.proxy.fault = lambda method, path: "away"
    until(lambda: "does not answer" in str(next(watch).warnings))
    rig.proxy.fault = lambda method, path: None
    assert list(watch)[-1].state == "done"
    assert_same_result(rig.result(job), undisturbed)
    assert len(rig.started(stage="extract")) == 3
    assert_no_key_in(worker.stderr)


def test_a_damaged_object_is_computed_again_and_a_damaged_copy_fetched_again(
    rig, dataset, undisturbed
):
    rig.worker(**{SPAWN: "yes"})  # The one child on a bucket that starts as a user's does.
    with rig.holding("gather"):
        job = rig.job(rig.submit(dataset))
        until(lambda: rig.started(stage="gather"))
        rig.write(job.unit_key(Unit("extract", 0)), b"damaged")
        next((rig.folder / "cache").glob("*extract+1.h5")).write_bytes(b"damaged")
    assert_same_result(rig.result(job.id), undisturbed)
    assert sorted(event.number for event in rig.started(stage="extract")) == [0, 0, 1, 2]
    shards = Counter(
        path for method, path in rig.proxy.requests if method == "GET" and ".h5" in path
    )
    assert not [path for path in shards if "gather" in path or "extract/2" in path]
    until(lambda: not list((rig.folder / "cache").iterdir()))


def test_requests_do_not_grow_with_the_job_and_long_listings_are_whole(rig, s3, dataset):
    small = rig.job(rig.submit(dataset))
    first, *_, last = small.plan.stages
    stages = (first.model_copy(update={"units": 1200}), last)
    with Draft(rig.store, new_job_id()) as draft:
        large = draft.commit(small.plan.model_copy(update={"stages": stages}))
    with patch.dict(os.environ, s3_variables("127.0.0.1", s3.port)):
        past_the_proxy = Store.at(rig.location).backend
    with ThreadPoolExecutor(8) as threads:
        keys = [large.unit_key(Unit("extract", number)) for number in range(1100)]
        list(threads.map(past_the_proxy.create, keys))

    def requests_of(call, *arguments):
        before = len(rig.proxy.requests)
        call(*arguments)
        return len(rig.proxy.requests) - before

    assert rig.client.status(large.id).done == 1100
    assert requests_of(rig.client.status, large.id) == requests_of(rig.client.status, small.id) == 4
    assert [rig.client.cancel(job.id).done for job in (small, large)] == [0, 1100]
    assert requests_of(rig.client.status, large.id) == 4

    rig.worker()
    time.sleep(rig.lease)
    assert requests_of(time.sleep, 2.5 * rig.lease) <= 3
    rig.client.clean([large.id])
    assert not rig.store.backend.last_change(large.folder)


def test_clean_removes_what_a_killed_submitter_left_a_day_ago(rig):
    rig.store.prepare()
    rig.store.backend.create(key := f"jobs/{new_job_id()}/work/input/0.h5")
    rig.store.backend.create(foreign := "jobs/thesis/draft.txt")
    assert (rig.client.jobs(), rig.client.clean(), rig.store.backend.exists(key)) == ([], [], True)
    with patch("shapeyard.tasks.client._DAY", -60):
        rig.client.clean()
    assert (rig.store.backend.exists(key), rig.store.backend.exists(foreign)) == (False, True)


def test_a_dataset_may_be_a_prefix(rig, dataset, undisturbed):
    with patch.dict(os.environ, rig.environment):
        client = S3Client(BucketAddress.parse(rig.location))
    for path in dataset.rglob("*.png"):
        client.upload(path.relative_to(dataset.parent).as_posix(), path)
        client.upload(f"{dataset.name}-other/{path.name}", path)
    url = f"{rig.location}/{dataset.name}/"
    rig.shapeyard("run", url, "--out", rig.folder / "out", "--processes", 1, *QUICK)
    assert_same_result(rig.folder / "out", undisturbed)

    client.upload("odd/é #%41+[1].png", path)
    for image in (f"{rig.location}/odd", f"{rig.location}/odd/é #%41+[1].png"):
        answers = rig.shapeyard("classify", undisturbed / "model.h5", image).stdout
        assert f"{rig.location}/odd/é #%41+[1].png" in answers
    missing = rig.shapeyard("inspect", f"s3://{BUCKET}/nothing", exit_code=1)
    assert "no such object or prefix" in missing.stderr
