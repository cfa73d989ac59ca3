import pytest
from projects import Project


@pytest.fixture
def project(tmp_path):
    """Two labelled images, a and b, with truth."""
    return Project(tmp_path)
