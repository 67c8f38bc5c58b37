"""Time the Python package from lists, conversion included, beside the command line and Drain3.

    python bench/python/speed.py WORDS.train LOG

WORDS.train is in Abbadingo's format. Drain3 is timed, on the first 100,000 lines, if it can be imported.
"""

import importlib.util
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import conjecture
from conjecture import _program

ROUNDS = 3
FIRST_MODEL = """
import time
start = time.perf_counter()
import conjecture
conjecture.learn(positive=["ab", "abab"], negative=["", "a", "aba"])
print(time.perf_counter() - start)
"""


def seconds(job: Callable[[], object]) -> float:
    times = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def time_words(path: str) -> None:
    rows = [row.split() for row in Path(path).read_text().splitlines()[1:]]
    positive = ["".join(row[2:]) for row in rows if row[0] == "1"]
    negative = ["".join(row[2:]) for row in rows if row[0] == "0"]
    del rows
    command = seconds(lambda: subprocess.run([_program.path(), "dfa", "learn", path], check=True, capture_output=True))
    ours = seconds(lambda: conjecture.learn(positive=positive, negative=negative))
    print(f"{len(positive) + len(negative):,} words: {ours:.2f} s, {ours / command:.2f} times the command line's")


def time_mining(lines: list[str]) -> None:
    """Run in turn with Drain3, so that a drift in the machine's speed touches both alike."""
    drain3 = importlib.import_module("drain3") if importlib.util.find_spec("drain3") else None
    part = lines[:100_000]
    ours, theirs = [], []
    for _ in range(ROUNDS):
        ours.append(seconds(lambda: conjecture.mine(lines).classify(lines)))
        if drain3:
            theirs.append(seconds(lambda: list(map(drain3.TemplateMiner().add_log_message, part))))
    print(f"{len(lines):,} lines, each with its template: {statistics.median(ours):.2f} s")
    if theirs:
        scaled = statistics.median(theirs) * len(lines) / len(part)
        print(f"Drain3, scaled to all lines: {scaled:.1f} s, {scaled / statistics.median(ours):.1f} times ours")


def time_log(path: str) -> None:
    lines = Path(path).read_text(errors="surrogateescape").splitlines()
    time_mining(lines)
    templates = conjecture.mine(lines)
    print(f"the same as a table: {seconds(lambda: templates.table(lines)):.2f} s more")

    few = lines[:10_000]
    each = seconds(lambda: [templates.match(line) for line in few]) / len(few)
    print(f"match, one line at a time: {each * 1e3:.3f} ms")
    each = seconds(lambda: list(map(conjecture.Miner().add, few))) / len(few)
    print(f"Miner.add, one line at a time, from no templates: {each * 1e3:.3f} ms")


class RandomMachine:
    """A Mealy machine of 50 states, 10 inputs and 2 outputs."""

    def __init__(self) -> None:
        generator = random.Random(1)
        self.table = [[(generator.randrange(50), generator.randrange(2)) for _ in range(10)] for _ in range(50)]
        self.state = 0
        self.steps = 0

    def reset(self) -> None:
        self.state = 0

    def step(self, symbol: int) -> int:
        self.steps += 1
        self.state, output = self.table[self.state][symbol]
        return output


def time_query() -> None:
    system = RandomMachine()
    each = seconds(lambda: conjecture.query(system, range(10))) * ROUNDS / system.steps
    print(f"query, with the learner's own work: {each * 1e3:.3f} ms for each input")


def main(words: str, log: str) -> None:
    first = statistics.median(float(subprocess.check_output([sys.executable, "-c", FIRST_MODEL])) for _ in range(5))
    print(f"from import to a first model: {first:.2f} s")
    time_words(words)
    time_log(log)
    time_query()


if __name__ == "__main__":
    main(*sys.argv[1:])
