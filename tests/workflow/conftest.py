import pytest
from runs import Project


@pytest.fixture(scope="session", autouse=True)
def with_bytecode():
    """As in an install. Otherwise each of the many runs would compile all of our modules."""
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        yield


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """An undisturbed run. Tests that change anything use `project`."""
    project = Project.create(tmp_path_factory.mktemp("finished"))
    project.run()
    return project


@pytest.fixture
def project(finished, tmp_path):
    """The finished run, moved elsewhere with its data."""
    return finished.copy(tmp_path)


@pytest.fixture
def fresh(tmp_path):
    """The same data, with no run yet."""
    return Project.create(tmp_path)
