import os
import pickle
import re
import threading

import pandas
import pytest

import conjecture

LINES = [
    line
    for n in range(600)
    for line in (
        f"2026-03-01 10:{n % 60:02}:00 INFO job {n} started with code {n % 9:03}",
        f"2026-03-01 10:{n % 60:02}:01 WARN <b>copy</b> of /tmp/é{n} took {n}.5 ms",
    )
]


@pytest.fixture(scope="module")
def templates():
    return conjecture.mine(LINES)


def test_templates_and_matches(templates):
    assert [template.count for template in templates] == [600, 600]
    match = templates.match(LINES[14])
    assert "7" in match.fields.values()
    assert match.template in templates
    assert templates.match("something else") is None
    assert list(templates.match_all(iter(LINES[:20]))) == [templates.match(line) for line in LINES[:20]]
    assert templates.classify([*LINES, ""]) == [*templates.classify(LINES[:2]) * 600, None]
    assert "<b>" not in templates._repr_html_()
    assert pickle.loads(pickle.dumps(templates)).match(LINES[14]) == match


def test_the_table_holds_each_field_with_its_type(templates):
    lines = pandas.Series([*LINES, "other"], index=range(5, 1206))
    table = templates.table(lines)
    assert list(table.index) == list(lines.index)
    assert table.iloc[-1].isna().all()
    for i in (14, 15, 1199):
        assert {name: str(value) for name, value in table.iloc[i].dropna().items()} == {
            "template": templates.match(LINES[i]).template.text,
            **templates.match(LINES[i]).fields,
        }
    assert table["job"].sum() == sum(range(600))


def test_lists_open_files_and_paths_agree(templates, tmp_path):
    path = tmp_path / "app.log"
    path.write_bytes("\r\n".join(LINES).encode())
    with open(path, encoding="utf-8") as text, open(path, "rb") as raw:
        for source in (path, text, raw):
            assert conjecture.mine(source).message == templates.message
    assert conjecture.mine(pandas.DataFrame({"n": 1, "text": LINES}), column="text").message == templates.message
    assert templates.table(path).equals(templates.table(LINES))
    templates.save(tmp_path / "model.json")
    assert conjecture.load_templates(tmp_path / "model.json").message == templates.message


def test_bytes_that_are_not_utf8():
    match = conjecture.templates(["user <+> left"]).match(b"user Jos\xe9 left\n")
    assert match.values[0].encode(errors="surrogateescape") == b"Jos\xe9"


def test_line_by_line():
    with conjecture.Miner() as miner:
        mined = [miner.add(line) for line in ("job 1 started", "job 2 started", "disk is full", "job 3 started")]
        assert [each.is_new for each in mined] == [True, False, True, False]
        assert mined[3].template == "job <+> started"
        assert [each.id for each in miner.add_all(["job 4 started"] * 3)] == [mined[3].id] * 3
        assert [template.count for template in miner.templates] == [6, 1]
        assert not miner.add("disk is full").is_new


def test_no_thread_waits_in_a_silent_pipe(templates):
    reading, writing = os.pipe()
    with open(reading, encoding="utf-8") as pipe, open(writing, "w", encoding="utf-8") as writer:
        print(*LINES[:3], sep="\n", file=writer, flush=True)
        matches = templates.match_all(pipe)
        assert [next(matches) for _ in range(3)] == [templates.match(line) for line in LINES[:3]]
        closer = threading.Thread(target=pipe.close, daemon=True)
        closer.start()
        closer.join(timeout=60)
        assert not closer.is_alive()


def test_analysis(templates):
    general = conjecture.templates("<*>.jpg")
    special = conjecture.templates(["img_<+>.jpg"])
    assert general.includes(special)
    assert general.match(special.includes(general).witness)
    assert conjecture.mine(special.sample(), max_patterns=1).equivalent(special)
    assert re.match(templates.export()[0], LINES[0]) or re.match(templates.export()[1], LINES[0])
    (difference,) = conjecture.diff_logs(LINES, [*LINES, "kernel panic"])
    assert (difference.kind, difference.line) == ("new", "kernel panic")


def test_a_refused_line_is_named():
    with pytest.raises(conjecture.ExampleError, match="'same'"):
        conjecture.mine(["same", "other"], negative=["same"], max_patterns=1)
