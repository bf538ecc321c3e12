import pytest

from graphrec.training.fit import fit
from tests.pipeline.cities import QUICK, small_city, snapshot_of


@pytest.fixture(scope="session")
def city():
    return small_city()


@pytest.fixture(scope="session")
def model(city):
    return fit(snapshot_of(*city), **QUICK)


@pytest.fixture(scope="session")
def latent_model(city):
    return fit(snapshot_of(*city), model="latent-fm")


@pytest.fixture(params=["model", "latent_model"])
def any_model(request):
    return request.getfixturevalue(request.param)
