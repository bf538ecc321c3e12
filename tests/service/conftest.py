"""A small city on a server of its own, which these tests may stop."""

import shutil

import pytest

import graphrec
from graphrec.db.local.server import LocalServer
from graphrec.db.mapping.schema import Schema
from graphrec.demo import generate_city
from graphrec.store import kept
from graphrec.training.fit import fit
from tests.browser import browser, page  # noqa: F401
from tests.conftest import SMALL_SERVER
from tests.service.running import MARKUP, ODD_USER, running


@pytest.fixture(scope="session")
def city_server(tmp_path_factory):
    server = LocalServer(tmp_path_factory.mktemp("service"), SMALL_SERVER)
    yield server
    server.stop()


@pytest.fixture(scope="session")
def city(city_server):
    """A `Graph` with a trained model in its home. Every place's name holds markup.

    Test files share it in any order, and an erasure lasts, so forget only an id of your own.
    """
    checkins, pois, friends = generate_city(users=120, places=200, days=42)
    pois["name"] += MARKUP
    checkins, friends = (it.replace("user-0003", ODD_USER) for it in (checkins, friends))
    home = city_server.folder.parent
    with graphrec.connect(city_server.start(), mapping=Schema(), home=home) as graph:
        graph.load(checkins, pois, friends)
        graph.runner.write("MATCH (user:User {id: 'user-0004'}) SET user.opted_out = true")
        graphrec.train(graph, cases=1000)
        yield graph


@pytest.fixture(scope="session")
def model(city):
    return graphrec.load_model(graph=city)


@pytest.fixture(scope="session")
def successor(model):
    return fit(model.snapshot, seed=1, cases=300, context=False)


@pytest.fixture(scope="module")
def client(city):
    with running(city.home, check_ins=True) as client:
        yield client


@pytest.fixture
def own_home(city, city_server, home, monkeypatch):
    """A home with a copy of the model, for a test that changes it. The graph is still `city`."""
    shutil.copytree(kept.current(city.home).parent, home / "models")
    for name, value in city_server.start().environment().items():
        monkeypatch.setenv(name, value)
    return home
