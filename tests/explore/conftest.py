import pytest

from tests.explore.figures import Result, write_figures


@pytest.fixture(scope="session")
def unlabelled(tmp_path_factory):
    """The result for 45 figures with no labels, and each one's kind."""
    folder = tmp_path_factory.mktemp("unlabelled")
    truth = write_figures(folder / "set", "{number}.png", range(15))
    return Result(folder / "set", folder / "result"), truth


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """The result for three class folders of five figures."""
    folder = tmp_path_factory.mktemp("trained")
    write_figures(folder / "set", "{kind}/{seed}.png", range(5))
    return Result(folder / "set", folder / "result")
