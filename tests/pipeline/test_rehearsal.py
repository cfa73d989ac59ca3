import pytest

from texseg.methods import all_methods
from texseg.pipeline.rehearsal import rehearse


@pytest.mark.parametrize("method", list(all_methods()))
def test_every_method_can_be_rehearsed(method):
    labels = rehearse(method)
    assert labels[5, 30] != labels[-5, 30]
