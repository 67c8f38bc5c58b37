import dataclasses
import itertools
import pickle
import queue
import random
import re
import signal
import subprocess

import pandas
import pytest

import conjecture
from conjecture import _program

WORDS = ["".join(word) for length in range(7) for word in itertools.product("ab", repeat=length)]
EVEN = {word: word.count("a") % 2 == 0 for word in WORDS}


@pytest.fixture(scope="module")
def even():
    return conjecture.learn(EVEN)


def test_three_lines():
    model = conjecture.learn(positive=["ab", "abab"], negative=["", "a", "aba"])
    assert model.accepts("ababab")
    assert not model.accepts("aba")
    assert not model.accepts("unknown")
    assert model.to_svg().count("<svg") == 1
    assert model.examples == 5


@pytest.mark.parametrize("a, b", [("a", "b"), ("é", "語"), ("GET /", "POST /"), (0, 1), ((1, 2), None)])
def test_every_form_of_a_word_gives_the_same_language(a, b):
    pairs = [([a if c == "a" else b for c in word], label) for word, label in EVEN.items()]
    model = conjecture.learn(iter(pairs))
    assert (model.states, sorted(model.alphabet)) == (2, sorted([str(a), str(b)]))
    assert model.classify(word for word, _ in pairs) == list(EVEN.values())


def test_a_large_alphabet_and_many_batches():
    words = [[f"page {i}", "end"] for i in range(5000)]
    model = conjecture.learn(positive=words, negative=[word[:1] for word in words], algorithm="rpni")
    assert len(model.alphabet) == 5001
    assert model.evaluate((word, True) for word in words).accuracy == 1


def test_machines_with_outputs():
    moore = conjecture.learn({word: word.count("a") % 3 for word in WORDS}, machine="moore")
    assert (moore.states, moore.run("aaaaaaaa")) == (3, "2")
    runs = [(word, [word[: i + 1].count("a") % 2 for i in range(len(word))]) for word in WORDS[1:]]
    mealy = conjecture.learn(runs, machine="mealy")
    assert mealy.classify(["aab", "", "ax"]) == [["1", "0", "0"], [], ["1", None]]
    assert list(mealy.to_frame().columns) == ["source", "symbol", "target", "output"]
    with pytest.raises(conjecture.InputError, match="two ways"):
        conjecture.learn([("ab", "xy")], machine="mealy")


def test_errors_name_the_example():
    with pytest.raises(conjecture.ExampleError, match=r"example 3, 'ab'.*example 1, 'ab'") as caught:
        conjecture.learn(positive=["ab", "b"], negative=["ab"])
    assert (caught.value.reason, caught.value.example) == ("CONTRADICTION", "ab")
    for arguments, message in [
        ({"examples": ["ab", "ba"]}, "'ab' is no pair"),
        ({"examples": [("ab", "no")]}, r"label of \('ab', 'no'\)"),
        ({"positive": ["a", None]}, "not None"),
        ({"positive": []}, "no examples"),
        ({"positive": ["a"], "algorithm": "rpin"}, "rpni"),
        ({"positive": "a", "negative": ["b"]}, "names a file"),
        ({"examples": "missing.csv"}, "missing.csv"),
    ]:
        with pytest.raises(conjecture.InputError, match=message):
            conjecture.learn(**arguments)
    with pytest.raises(TypeError, match="algoritm"):
        conjecture.learn(EVEN, algoritm="rpni")


def test_a_generators_own_error_reaches_the_caller():
    def examples():
        yield "a", True
        raise KeyError("mine")

    with pytest.raises(KeyError):
        conjecture.learn(examples())
    with pytest.raises(KeyError):
        list(conjecture.conjectures(examples()))


def test_files_and_frames(data):
    model = conjecture.learn(data / "smtp.txt")
    held_out = data / "smtp-held-out.csv"
    evaluation = model.evaluate(held_out)
    assert evaluation.examples == 100
    assert evaluation == model.evaluate(pandas.read_csv(held_out, keep_default_na=False))
    assert len(model.classify(held_out)) == 100
    events = pandas.DataFrame({"case": [1, 1], "activity": ["ship", "pack"], "at": ["2026-01-02", "2026-01-01"]})
    ordered = conjecture.learn(events.assign(at=pandas.to_datetime(events["at"])))
    assert ordered.classify([["pack", "ship"], ["ship", "pack"]]) == [True, False]
    lists = pandas.DataFrame({"word": [list(word) for word in EVEN], "label": EVEN.values()})
    assert conjecture.learn(lists).states == 2


@pytest.mark.parametrize("name", ["m.json", "m.json.gz", "m.dot", "m.gv"])
def test_saved_models_open_here_and_on_the_command_line(even, tmp_path, name):
    even.save(tmp_path / name)
    assert conjecture.load(tmp_path / name).compare(even)
    assert (
        subprocess.check_output([_program.path(), "dfa", "regex", tmp_path / name], text=True).strip()
        == even.to_regex()
    )


def test_analysis(even):
    assert [bool(re.fullmatch(even.to_regex(), word)) for word in WORDS] == list(EVEN.values())
    assert conjecture.learn(even.sample(), algorithm="rpni").compare(even)
    report = even.check([("", True)])
    assert not report
    assert even.check([("", True), *report.missing])
    assert list(even.present(limit=2)) == [((), True), (("a",), False)]
    assert pickle.loads(pickle.dumps(even)).minimize().accepts("aa")
    assert conjecture.judge_order("shortlex").identification == "guaranteed"


def test_a_language_of_patterns_is_described():
    generator = random.Random(1)
    words = ["".join(generator.choices("abc", k=generator.randrange(5, 30))) for _ in range(300)]
    model = conjecture.learn({word: "abba" in word or "cab" in word for word in words})
    assert "abba" in model.description
    assert "abba" in model._repr_html_()
    assert model.minimize().description is None


def test_diff(even):
    other = conjecture.learn({word: word.count("a") % 2 == 0 and "bb" not in word for word in WORDS})
    assert even.compare(other).left == (("b", "b"), True)
    diff = even.diff(other)
    assert diff.changes
    assert "<img" in diff._repr_html_()
    assert not even.diff(even)


def test_a_teacher_answers_each_conjecture(even):
    models = []

    def teacher():
        yield "", True
        while not (comparison := even.compare(models[-1])):
            yield comparison.left

    for model in conjecture.conjectures(teacher(), every=1, algorithm="rpni"):
        assert model.examples >= len(models)
        models.append(model)
    assert models[-1].compare(even)
    assert models[1].counterexample is not None


def test_a_source_that_pauses_is_answered_at_once():
    source = queue.SimpleQueue()
    models = conjecture.conjectures(iter(source.get, None))
    source.put(("a", True))
    assert next(models).accepts("a")
    source.put(None)
    assert [model.examples for model in models] == [1]


def test_ctrl_c_gives_the_best_so_far():
    generator = random.Random(1)
    labels = {format(n, "b"): generator.random() < 0.5 for n in range(2000)}
    reports = itertools.count()

    def interrupt(share, message):
        if share and next(reports) == 1:
            signal.raise_signal(signal.SIGINT)

    model = conjecture.learn(labels, algorithm="search", budget=600, progress=interrupt)
    assert model.evaluate(labels).accuracy == 1


def test_monitor(tmp_path):
    normal = [["open", *["read"] * (n % 4), "close"] for n in range(400)]
    model = conjecture.learn(positive=normal)
    traces = [["open", "read", "close"], ["open", "open"]]
    fine, odd = model.monitor(traces)
    assert not fine
    assert (odd.step, odd.symbol, sorted(odd.expected)) == (2, "open", ["close", "read"])
    (tmp_path / "traces.txt").write_text("+ open read close\n+ open open\n")
    assert model.monitor(tmp_path / "traces.txt") == [
        dataclasses.replace(verdict, line=line, score=round(verdict.score, 2))
        for line, verdict in [(1, fine), (2, odd)]
    ]
    for named in ({7: traces[0], 8: traces[1]}, pandas.Series(traces, index=[7, 8])):
        assert [(verdict.trace, verdict.anomaly) for verdict in model.monitor(named)] == [
            ("7", None),
            ("8", "new-step"),
        ]
    events = [(1, "open"), (2, "open"), (2, "open"), (1, "close")]
    verdicts = model.monitor_events(iter(events), end="close")
    assert [(verdict.trace, verdict.anomalous) for verdict in verdicts] == [("2", True), ("1", False)]
