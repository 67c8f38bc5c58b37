import numpy
import pandas
import pytest

import conjecture

LINES = [f"job {n} started" for n in range(20)]


@pytest.fixture(scope="module")
def steps():
    return conjecture.learn(positive=[[1, 2, 3]] * 20)


def test_a_frame_without_names_gains_no_example():
    assert conjecture.learn(pandas.DataFrame([("ab", True), ("a", False), ("abab", True)])).examples == 3


def test_whole_numbers_keep_their_names_beside_a_gap(steps):
    events = pandas.DataFrame({"case": [1, 1, 1, 1], "activity": [1, 2, None, 3]})
    assert [verdict.anomalous for verdict in steps.monitor(events.dropna())] == [False]
    assert steps.accepts(events["activity"].dropna())


def test_lists_are_found_below_a_gap():
    words = pandas.DataFrame({"word": [None, ["log in", "it's"], ["log in"]], "label": [False, True, False]})
    assert conjecture.learn(words[1:]).alphabet == ["it's", "log in"]
    with pytest.raises(conjecture.InputError, match="line 1: a word is a string or a list"):
        conjecture.learn(words)


@pytest.mark.parametrize("gap", [float("nan"), numpy.float32("nan"), pandas.NA, pandas.NaT])
def test_a_missing_value_is_no_symbol(steps, gap):
    with pytest.raises(conjecture.InputError, match=r"symbol is missing in \['b'"):
        conjecture.learn(positive=[["a"], ["b", gap]])
    with pytest.raises(conjecture.InputError, match=r"output is missing in \('b'"):
        conjecture.learn({"a": 1, "b": gap}, machine="moore")
    with pytest.raises(conjecture.InputError, match="missing in the event"):
        list(steps.monitor_events([(gap, 1)]))


def test_arrays_of_outputs_and_of_pairs():
    mealy = conjecture.learn([(numpy.array([1, 2]), numpy.array([3, 4]))], machine="mealy")
    assert mealy.run([1, 2]) == ["3", "4"]
    pairs = pandas.DataFrame({"word": ["ab", "a"], "label": [True, False]}).to_numpy()
    assert conjecture.learn(pairs).classify(["ab", "a"]) == [True, False]


def test_events_with_times(steps):
    times = numpy.array(["2026-01-01T10:00", "2026-01-01T11:00"], dtype="datetime64[ns]")
    events = zip(["a", "b"], [1, 2], times, strict=True)
    verdicts = steps.monitor_events(events, idle=1800, end=3)
    assert [(verdict.trace, verdict.symbol) for verdict in verdicts] == [("a", None), ("b", "2")]
    with pytest.raises(conjecture.InputError, match="idle needs"):
        list(steps.monitor_events([("a", 1)], idle=60))
    with pytest.raises(conjecture.InputError, match=r"monitor\(\)"):
        steps.monitor_events(pandas.DataFrame({"id": ["a"], "do": [1]}))


def test_a_table_lines_up_with_its_frame():
    frame = pandas.DataFrame({"text": LINES}, index=range(100, 120))
    templates = conjecture.mine(frame)
    assert templates.table(frame).equals(templates.table(frame["text"]))
    assert templates.table(frame.assign(n=1), column="text").equals(templates.table(frame["text"]))


def test_from_a_log_to_its_workflow(data):
    templates = conjecture.mine(data / "shop.log")
    events = templates.table(data / "shop.log")[["order", "template"]].dropna().set_axis(["trace", "event"], axis=1)
    workflow = conjecture.learn(events)
    assert (workflow.examples, workflow.states) == (80, 4)
    assert set(workflow.alphabet) == {template.text for template in templates}
