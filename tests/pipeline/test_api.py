"""The Python API as a newcomer meets it."""

import inspect
import pydoc
import re
import subprocess
import sys
from dataclasses import fields
from importlib.metadata import EntryPoint
from pathlib import Path

import pandas as pd
import pytest

import graphrec
from graphrec.pipeline.request import ListRequest
from graphrec.signals import signal
from graphrec.training.settings import TrainOptions, TrainSettings
from tests.pipeline.cities import QUICK, visits


def test_completion_and_help_show_the_api():
    assert {"connect", "train", "evaluate", "load_model", "InputError"} <= set(dir(graphrec))
    assert "train(graph" in pydoc.render_doc(graphrec, renderer=pydoc.plaintext)


def test_a_star_import_needs_no_extra():
    script = "import sys; sys.modules.update(distributed=None, torch=None); from graphrec import *"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_keywords_are_real():
    def keywords(function):
        parameters = inspect.signature(function).parameters
        assert not any(it.kind == it.VAR_KEYWORD for it in parameters.values())
        return set(parameters)

    assert keywords(graphrec.Model.recommend) == {"self", *(it.name for it in fields(ListRequest))}
    assert {*TrainOptions.__annotations__, "model"} == TrainSettings.model_fields.keys()
    for function in (graphrec.train, graphrec.evaluate):
        assert keywords(function) > TrainSettings.model_fields.keys()
    assert "near" in keywords(graphrec.Model.recommend_all)


def test_frames_train_with_no_database_and_promote_only_on_request(city, model, home):
    trained = graphrec.train(**city._asdict(), **QUICK)
    pd.testing.assert_frame_equal(trained.recommend(all=True), model.recommend(all=True))
    assert re.fullmatch(r"<Model \S+: path-fm, 150 users, 200 places, stored .*>", repr(trained))
    assert not list(home.iterdir())
    assert graphrec.train(checkins=visits("ann a"), promote=True).id == graphrec.load_model().id
    with pytest.raises(graphrec.InputError, match="checkins="):
        graphrec.train(city.checkins)


def test_a_graphs_model_need_not_be_promoted(graph):
    graph.load(visits("ann a", "bo a b"))
    served = graphrec.train(graph)
    assert graphrec.train(graph, promote=False).id != served.id == graphrec.load_model().id


def test_the_docs_signal_is_weighed_saved_and_found_as_an_entry_point(city, tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "signals.md").read_text()
    [code] = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert len(code.splitlines()) < 40
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    city.checkins.to_csv("checkins.csv", index=False)
    city.pois.to_csv("pois.csv", index=False)
    Path("example.py").write_text(
        code.replace("[Buzz])", "[Buzz], cases=600, select=False, penalty=0.05)")
    )
    model = __import__("example").model
    table = model.recommend(all=True, explain=True)
    assert "buzz" in table["shares"][0]
    model.save("model.graphrec")

    del signal.BY_TAG["example.buzz"], sys.modules["example"]
    with pytest.raises(graphrec.ModelError, match=r"signal 'example\.buzz'"):
        graphrec.load_model("model.graphrec")
    Path("packaged.py").write_text(code.partition("model =")[0])
    offered = [EntryPoint("buzz", "packaged:Buzz", signal.ENTRY_POINTS)]
    monkeypatch.setattr(signal, "entry_points", lambda group: offered)
    assert graphrec.load_model("model.graphrec").recommend(all=True, explain=True).equals(table)
    assert "buzz" in graphrec.train(checkins=visits("ann a")).report.absent
