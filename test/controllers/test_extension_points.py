"""What a subclass of a shipped controller returns is flown or refused, and never trusted."""

import numpy as np
import pytest

from drone_controllers import ilqr
from drone_controllers.autopilot import Autopilot
from drone_controllers.forage_baselines import Forager
from drone_controllers.learned.dqn import Dqn
from drone_controllers.learned.sac import Sac
from drone_sim.controller import Observation
from drone_sim.errors import ControllerError
from drone_sim.evaluation.run import Episodes, evaluate
from drone_sim.racers.runner import brief
from drone_sim.settings.resolve import resolve


def flown(base, method, answer, count=4, **options):
    """Episodes of a batched subclass whose `method` returns `answer(count)`."""
    kind = type("Mine", (base,), {"batched": True, method: lambda self, rows, seen: answer(len(rows))})
    settings = resolve(duration=2, conditions="rough", **options)
    return evaluate(settings, settings.racers[0], range(count), kind=kind).episodes


@pytest.mark.parametrize("count", [1, 2, 4])
def test_every_plain_form_of_decision_flies_alike(count):
    kept = np.tile([5.0, 4.0], (count, 1))
    wanted = flown(Autopilot, "decide", lambda n: kept.copy(), count)
    read_only = np.broadcast_to([5.0, 4.0], (count, 2))
    forms = (5, 4), tuple(kept.T), kept.astype(int), kept.astype(np.float32), kept.tolist(), read_only, kept
    for form in forms:
        assert flown(Autopilot, "decide", lambda n, form=form: form, count) == wanted
    assert (kept == [5, 4]).all()  # though the guard overruled it


@pytest.mark.parametrize("answer", [np.ones((2, 4)), np.ones((1, 2)), np.ones(4), None, "up", (np.nan, 5), (5, np.inf)])
def test_any_other_decision_is_refused(answer):
    with pytest.raises(ControllerError, match=r"decide\(\) (must return|returned NaN)"):
        flown(Autopilot, "decide", lambda n: answer)


def test_every_plain_form_of_choice_flies_alike():
    def forage(answer, count):
        return flown(Forager, "choose", lambda n: answer, count, task="forage")

    wanted = forage(np.ones(4, int), 4)
    for form in ([1] * 4, np.ones(4), np.ones((4, 1), np.uint8)):
        assert forage(form, 4) == wanted
    assert forage(1, 1) == wanted[:1]


@pytest.mark.parametrize(
    "answer", [1, [1], [1] * 5, [4] * 4, [-1] * 4, [0.5] * 4, [np.nan] * 4, [None] * 4, ["up"] * 4]
)
@pytest.mark.parametrize(("base", "task"), [(Forager, "forage"), (Sac, "race")])
def test_any_other_choice_is_refused(base, task, answer):
    with pytest.raises(ControllerError, match=r"action|float"):
        flown(base, "choose", lambda n: answer, task=task)


def test_the_solver_refuses_knots_of_another_size():
    solver = np.zeros(1, ilqr.solver_fields(1, 1))[0]
    knots = np.zeros(3, ilqr.knot_fields(2, 1))
    for given, cause in ((knots, "the same numbers"), (knots[:0], "at least")):
        with pytest.raises(ValueError, match=cause):
            ilqr.backward_pass(solver, given)


def started(kind, count, **options):
    settings = resolve(**options)
    controller = kind(brief(settings, count), kind.Parameters(guard=False))
    controller.reset(np.ones(count, bool))
    return controller, Episodes(settings, range(count)).observe()


@pytest.mark.parametrize("kind", [Sac, Dqn])
def test_a_policy_acts_anew_on_a_respawn_and_the_others_fly_on(kind):
    controller, spawn = started(kind, 2)
    fresh = controller.act(spawn)
    old = controller.act(Observation(3, spawn.state + np.array([9, -9, 2, 5, -5, 9]), spawn.flying, spawn.sensed))
    controller.reset(np.array([True, False]))
    for tick in (4, 5):
        commands = controller.act(Observation(tick, spawn.state, spawn.flying, spawn.sensed))
        assert commands.tolist() == [fresh[0].tolist(), old[1].tolist()]
    assert (fresh != old).any(axis=1).all()


def test_a_forager_does_not_make_the_turn_that_it_chose_while_crashed():
    turner = type("Turner", (Forager,), {"choose": lambda self, features, seen: 2})
    controller, spawn = started(turner, 1, task="forage")
    assert controller.act(spawn)[0, 2] != spawn.aim[0]
    controller.reset(spawn.flying)
    assert controller.act(Observation(1, spawn.state, spawn.flying, spawn.sensed))[0, 2] == spawn.aim[0]


@pytest.mark.parametrize("name", ["sac", "dqn"])
def test_a_policy_that_crashes_flies_alike_alone_and_in_a_batch(write, name):
    config = write("c.yaml", f"{name}: {{guard: false}}\narena: {{respawn_wait: 0.12}}\nconditions: {{gust: 12}}")
    settings = resolve(controller=name, config=config, duration=20)
    batch = evaluate(settings, settings.racers[0], range(4)).episodes
    assert sum(episode["crashes"] for episode in batch) >= 4
    assert batch == [evaluate(settings, settings.racers[0], [seed]).episodes[0] for seed in range(4)]
