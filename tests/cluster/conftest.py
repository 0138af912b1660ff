import pytest

from support.pumps import Pumps


@pytest.fixture
def station(cluster, kafka, postgres, tmp_path):
    return Pumps(cluster, kafka, postgres, tmp_path)
