"""Learn automata and log templates from examples.

    model = conjecture.learn(positive=["ab", "abab"], negative=["", "a", "aba"])
    machine = conjecture.query(system, inputs=["a", "b"])
    templates = conjecture.mine(lines)

The work is done by a server, which starts by itself unless `connect` names a shared one.
"""

from . import _learn, _log_diff, _mine, _model, _order, _query, _studies, _templates
from ._client import Client, connect
from ._client import on_current as _on_current
from ._diff import Change, Diff
from ._errors import Error, ExampleError, InputError, LimitError, ServerError
from ._log_diff import Difference, Differences
from ._matches import Match, Template
from ._mine import Mined, Miner
from ._model import Model
from ._monitor import TraceVerdict
from ._order import Order
from ._results import Comparison, Cost, Evaluation, Example, OrderVerdict, SampleReport, Testing, Transition, Trust
from ._studies import Search, StoredExample, Study, StudyInfo
from ._systems import System
from ._templates import Inclusion, Templates

learn = _on_current(_learn.learn)
conjectures = _on_current(_learn.conjectures)
query = _on_current(_query.query)
load = _on_current(_model.load)
from_aalpy = _on_current(_model.from_aalpy)
judge_order = _on_current(_order.judge_order)
mine = _on_current(_mine.mine)
load_templates = _on_current(_templates.load_templates)
templates = _on_current(_templates.templates)
diff_logs = _on_current(_log_diff.diff_logs)
study = _on_current(_studies.study)
studies = _on_current(_studies.studies)

__all__ = [
    "Change",
    "Client",
    "Comparison",
    "Cost",
    "Diff",
    "Difference",
    "Differences",
    "Error",
    "Evaluation",
    "Example",
    "ExampleError",
    "Inclusion",
    "InputError",
    "LimitError",
    "Match",
    "Mined",
    "Miner",
    "Model",
    "Order",
    "OrderVerdict",
    "SampleReport",
    "Search",
    "ServerError",
    "StoredExample",
    "Study",
    "StudyInfo",
    "System",
    "Template",
    "Templates",
    "Testing",
    "TraceVerdict",
    "Transition",
    "Trust",
    "conjectures",
    "connect",
    "diff_logs",
    "from_aalpy",
    "judge_order",
    "learn",
    "load",
    "load_templates",
    "mine",
    "query",
    "studies",
    "study",
    "templates",
]
