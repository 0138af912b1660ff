import pytest

from support.station import Station


@pytest.fixture
def station(cluster, kafka, postgres, tmp_path):
    return Station(cluster, kafka, postgres, tmp_path)
