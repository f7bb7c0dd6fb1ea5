import pytest
from runs import Project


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
