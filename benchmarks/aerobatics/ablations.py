"""The ablation table and its baselines: ten chained flips in `rough`, on 100 unseen seeds."""

from dataclasses import replace
from itertools import count

import numpy as np
from baselines import TrackingPid, exploring, replaying
from experiment import (
    CRUISE_SEED,
    UNSEEN,
    controller_from,
    measure,
    pilot_settings,
    record,
    train,
    training_data,
    true_model_of,
)

from drone_controllers.aerobatics.cost import FEATURES
from drone_controllers.aerobatics.plan import Plan, Planner
from drone_controllers.aerobatics.regulator import Regulator
from drone_rl.apprentice.fit import fit_model, fit_one_step
from drone_rl.apprentice.segments import seconds
from drone_sim.view.table import print_table

SENSORS = ("observation_delay", "position_noise", "velocity_noise", "pitch_noise_deg", "pitch_rate_noise_deg")


def without(learned, *names):
    """The same model and cost, with no weight on the named features."""
    return replace(learned, weights=learned.weights * ~np.isin(FEATURES, names))


def one_phase(learned):
    """Phase one's own gains, which know no wind and give a rotor at its limit no feedback."""

    def regulator(prior, layout, count):
        planner = Planner(prior, learned.model, layout, learned.weights)
        planner.solve()
        gains = np.pad(planner.knots["gain"], ((0, 0), (0, 0), (0, 2)))
        return Regulator(
            prior, learned.model, Plan(planner.knots["state"].copy(), planner.knots["input"].copy(), gains), count
        )

    return regulator


def trusting(learned):
    """Designed for process noise alone: it takes its sensors to be prompt and exact."""

    def regulator(prior, layout, count):
        perfect = prior.conditions.model_copy(update=dict.fromkeys(SENSORS, 0))
        return learned.regulator(replace(prior, conditions=perfect), layout, count)

    return regulator


def explore(settings, duration):
    """That many seconds of random thrust, and the crashes that they cost."""
    segments, seeds = [], count(CRUISE_SEED)
    while seconds(segments) < duration:
        seed = next(seeds)
        segments += record(settings, seed, exploring(seed))
    late = settings.conditions.observation_delay
    return segments, sum(segment.start + len(segment.states) + late <= settings.ticks for segment in segments)


def rows(settings, seeds=UNSEEN, **budget):
    """The table's rows, measured on `seeds`. `budget` holds keyword arguments of `learn`."""
    pilot = measure(settings, seeds=seeds)
    segments, demonstrations = training_data(settings)
    cruise, (explored, crashes) = segments[len(demonstrations) :], explore(settings, seconds(segments))

    def trained(data=segments, **changes):
        return train(settings, data, demonstrations, **budget | changes).model_and_cost

    def row(name, regulator, world=settings):
        return measure(world, controller_from(regulator), seeds).row(name, pilot)

    def no_gravity(prior, data):
        return fit_model(replace(prior, gravity=0.0), data)

    def changed(**conditions):
        return settings.model_copy(update={"conditions": settings.conditions.model_copy(update=conditions)})

    learned = trained()
    yield row("apprentice", learned.regulator)
    yield row("one-step fit", trained(fit=fit_one_step).regulator)
    yield row("no gravity subtraction", trained(fit=no_gravity).regulator)
    yield row("no refit", trained(refits=0).regulator)
    yield row("model from the cruise alone", trained(cruise).regulator)
    yield row("  and no refit", trained(cruise, refits=0).regulator)
    yield row("  and a one-step fit", trained(cruise, refits=0, fit=fit_one_step).regulator)
    yield row(f"model from random exploration ({crashes} crashes)", trained(explored).regulator)
    yield row("no input-change penalty", without(learned, "thrust_change", "torque_change").regulator)
    yield row("one phase", one_phase(learned))
    yield row("no integral", without(learned, "pitch_integral").regulator)
    yield row("uniform weights", replace(learned, weights=np.ones(len(FEATURES))).regulator)
    yield row("inverse RL's starting weights", trained(rounds=1).regulator)
    yield row("process noise only", learned.regulator, changed(**dict.fromkeys(SENSORS, 0)))
    yield row("observation noise and delay only", learned.regulator, changed(wind=0.0, gust=0.0))
    yield row("both, but designed for process noise only", trusting(learned))
    yield pilot.row("synthetic pilot", pilot)
    yield measure(settings, replaying(demonstrations[0].segment.commands), seeds).row("open-loop replay", pilot)
    yield measure(settings, TrackingPid, seeds).row("PID", pilot)
    yield row("iLQR on the true model", replace(learned, model=true_model_of(settings)).regulator)


if __name__ == "__main__":
    print_table(__doc__, list(rows(pilot_settings())))
