"""A result arrives whole or not at all, and takes nothing of the user's with it."""

import errno
import os
import shutil
from itertools import count
from pathlib import Path

import pytest

from shapeyard.errors import ShapeyardError
from shapeyard.tasks.delivery import deliver


def result(mark, *, without=()):
    files = {
        "summary.json": f'{{"name": "{mark}", "kind": "train", "shapes": 3}}',
        "model.h5": f"shapeyard size={mark}",
        "shapes.h5": f"shapeyard size={mark}",
        "predictions.csv": f"source,item,label,familiarity\n{mark}",
        "report.html": f"<!doctype html><title>{mark} Shapeyard report</title>",
        "review.html": f"<!doctype html><title>{mark} Shapeyard review</title>",
    }
    return {name: text for name, text in files.items() if name not in without}


OLD, NEW = result("old", without=["shapes.h5"]), result("new", without=["review.html"])


def put(files, out, *, overwrite=True):
    deliver(
        files, lambda name, path: path.write_bytes(files[name].encode()), out, overwrite=overwrite
    )


def readable(folder):
    return {path.name: path.read_text() for path in folder.glob("[!.]*") if path.exists()}


def assert_holds_only(folder, files):
    assert readable(folder) == files
    assert sorted(path.name for path in folder.iterdir() if not path.is_symlink()) == sorted(files)


@pytest.fixture
def out(tmp_path):
    put(OLD, tmp_path / "out")
    return tmp_path / "out"


@pytest.fixture(params=[*["links"] * (os.name != "nt"), "no links"])
def links(request, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EPERM, "Operation not permitted")

    if request.param == "no links":
        monkeypatch.setattr(Path, "symlink_to", refuse)
    return request.param == "links"


def before_each_change(patch, action):
    def preceded(call):
        def change(*arguments, **options):
            action()
            return call(*arguments, **options)

        return change

    for name in ("replace", "link", "symlink", "unlink", "mkdir", "rmdir"):
        patch.setattr(os, name, preceded(getattr(os, name)))


def test_a_result_replaces_another_only_when_asked(out):
    put(OLD, out, overwrite=False)
    with pytest.raises(ShapeyardError, match="--overwrite"):
        put(NEW, out, overwrite=False)
    assert_holds_only(out, OLD)
    put(NEW, out)
    assert_holds_only(out, NEW)


def test_a_model_stays_unless_the_result_brings_another(out):
    labelling = result("labelling", without=["model.h5"])
    put(labelling, out)
    assert_holds_only(out, labelling | {"model.h5": OLD["model.h5"]})


@pytest.mark.parametrize("name", NEW)
def test_a_users_own_file_in_the_way_stops_the_delivery(tmp_path, name):
    (tmp_path / name).write_text("source,item,label")
    with pytest.raises(ShapeyardError, match="Shapeyard did not write it"):
        put(NEW, tmp_path)
    assert_holds_only(tmp_path, {name: "source,item,label"})


def test_what_a_user_has_put_into_a_result_is_kept(out):
    own = {"review.html": "mine", "notes.txt": "mine too", "predictions.csv.1.bak": "earlier"}
    for name, text in (own | {"predictions.csv": "rewritten"}).items():
        (out / name).write_text(text)
    put(NEW, out)
    assert_holds_only(out, NEW | own | {"predictions.csv.2.bak": "rewritten"})


@pytest.mark.parametrize("failing", NEW)
def test_a_file_that_cannot_be_copied_leaves_the_old_result(out, failing):
    def copy(name, path):
        path.write_text(NEW[name])
        if name == failing:
            raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(ShapeyardError, match="the disk is full"):
        deliver(NEW, copy, out, overwrite=True)
    assert_holds_only(out, OLD)


def test_a_kill_at_any_step_mixes_nothing_and_the_next_delivery_mends_it(out, tmp_path, links):
    states, copying = [], []

    def keep_the_state():
        if not copying:
            copying.append(True)
            copy, locks = tmp_path / str(len(states)), shutil.ignore_patterns("*.lock")
            states.append(shutil.copytree(out, copy, symlinks=True, ignore=locks))
            copying.clear()

    with pytest.MonkeyPatch.context() as patch:
        before_each_change(patch, keep_the_state)
        put(NEW, out)

    assert len(states) > 10
    for state in states:
        seen = readable(state)
        assert seen.items() <= OLD.items() or seen.items() <= NEW.items()
        assert seen in (OLD, NEW) or not links
        with pytest.raises(ShapeyardError, match="--overwrite"):
            put(result("third"), state, overwrite=False)
        assert_holds_only(state, NEW if readable(state) == NEW else OLD)


def test_a_refused_step_leaves_one_result_whole(tmp_path, links):
    for failing in count():
        put(OLD, out := tmp_path / str(failing))
        steps = count()

        def refuse_once(failing=failing, steps=steps):
            if next(steps) == failing:
                raise PermissionError(errno.EACCES, "The file is open in another program")

        with pytest.MonkeyPatch.context() as patch:
            before_each_change(patch, refuse_once)
            try:
                put(NEW, out)
            except ShapeyardError:
                assert readable(out) in (OLD, NEW)
            else:
                assert readable(out) == NEW
        if next(steps) <= failing:
            break
    assert failing > 10
