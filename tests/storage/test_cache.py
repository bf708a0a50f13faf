from concurrent.futures import ThreadPoolExecutor

from shapeyard.storage.backends.cache import FileCache


def test_the_cache_fetches_once_keeps_its_bound_and_removes_only_its_own(tmp_path):
    (tmp_path / "notes.txt").write_bytes(b"x" * 1000)
    cache, fetched = FileCache(tmp_path, limit=250), []

    def download(key, path):
        fetched.append(key)
        path.write_bytes(key[-1].encode() * 100)

    def get(name):
        return cache.get("s3://bucket", f"jobs/1/{name}", download).read_bytes()[:1].decode()

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(get, "aaaa")) == list("aaaa")
    assert [get(name) for name in "bacab"] == list("bacab")
    assert [key[-1] for key in fetched] == list("abcb")
    assert len(list(tmp_path.iterdir())) == 3
    cache.drop("s3://bucket", "jobs/1")
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]
