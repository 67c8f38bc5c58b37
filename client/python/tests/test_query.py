import signal
import sys
import types

import pytest

import conjecture


class Lock:
    """Opens after the keys 1, 2, 1."""

    def __init__(self):
        self.steps = 0

    def reset(self):
        self.state = 0

    def step(self, key):
        self.steps += 1
        self.state = self.state + 1 if self.state < 3 and key == (1, 2, 1)[self.state] else 0
        return self.state == 3


class LockSUL(Lock):
    """The same in AALpy's form."""

    running = False

    def pre(self):
        assert not self.running
        self.running = True
        self.reset()

    def post(self):
        self.running = False

    def step(self, key):
        return self.state == 3 if key is None else super().step(key)


def test_a_system_is_learned_and_its_cost_is_true():
    lock = Lock()
    seen = []
    machine = conjecture.query(lock, inputs=[1, 2], extra_states=3, on_conjecture=seen.append)
    assert machine.run([1, 2, 1, 1]) == ["False", "False", "True", "False"]
    assert (machine.states, machine.testing.proven, machine.testing.cost.inputs) == (4, True, lock.steps)
    assert seen[-1].compare(machine)
    assert conjecture.query([Lock(), Lock(), Lock()], inputs=[1, 2], extra_states=3).compare(machine)


@pytest.mark.parametrize("machine", ["mealy", "moore", "acceptor"])
def test_an_aalpy_sul(machine):
    sul = LockSUL()
    assert conjecture.query(sul, [1, 2], machine=machine, extra_states=3).states == 4
    assert not sul.running


def test_ctrl_c_gives_the_model_so_far():
    class Interrupted(Lock):
        def step(self, key):
            if self.steps == 500:
                signal.raise_signal(signal.SIGINT)
            return super().step(key)

    assert conjecture.query(Interrupted(), [1, 2], max_cost=10**9).testing.cost.inputs == 500


def test_a_study_keeps_the_answers_of_a_system_that_fails(tmp_path):
    class Failing(Lock):
        def step(self, key):
            if self.steps == 40:
                raise OSError("unplugged")
            return super().step(key)

    with conjecture.connect(store=tmp_path / "s.db"):
        with pytest.raises(OSError, match="unplugged"):
            conjecture.query(Failing(), [1, 2], study="lock", max_cost=1000)
        assert conjecture.study("lock").info().examples > 0
        assert conjecture.query(Lock(), [1, 2], study="lock", extra_states=3).states == 4


def test_the_round_trip_through_aalpy_keeps_pythons_values(monkeypatch):
    class MealyState:
        def __init__(self, name):
            self.transitions = {}
            self.output_fun = {}

    class MealyMachine:
        def __init__(self, initial_state, states):
            self.initial_state = initial_state
            self.states = states[::-1]

    shaped_like_aalpy = types.SimpleNamespace(MealyState=MealyState, MealyMachine=MealyMachine)
    monkeypatch.setitem(sys.modules, "aalpy.automata", shaped_like_aalpy)
    machine = conjecture.query(Lock(), [1, 2], extra_states=3)
    theirs = machine.to_aalpy()
    assert theirs.initial_state.transitions[1].transitions[2].output_fun == {1: True, 2: False}
    assert conjecture.from_aalpy(theirs).compare(machine)
