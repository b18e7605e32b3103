"""The ablation table and its baselines: ten chained flips in `rough`, on 100 unseen seeds."""

from dataclasses import replace
from itertools import count

import numpy as np
from baselines import FollowingPid, exploring, replaying
from lessons import CRUISE_SEED, UNSEEN, flying_by, lessons, measure, record, setting, train, truth

from drone_controllers.aerobatics.cost import FEATURES
from drone_controllers.aerobatics.plan import Plan, Planner
from drone_controllers.aerobatics.regulator import Regulator
from drone_rl.apprentice.fit import fit_model, fit_one_step
from drone_rl.apprentice.segments import seconds
from drone_sim.view.table import print_table

SENSORS = ("observation_delay", "position_noise", "velocity_noise", "pitch_noise_deg", "pitch_rate_noise_deg")


def without(skill, *names):
    return replace(skill, weights=skill.weights * ~np.isin(FEATURES, names))


def one_phase(skill):
    """Phase one's own gains, which know no wind and give a rotor at its limit no feedback."""

    def follower(told, layout, count):
        planner = Planner(told, skill.model, layout, skill.weights)
        planner.solve()
        gains = np.pad(planner.knots["gain"], ((0, 0), (0, 0), (0, 2)))
        return Regulator(
            told, skill.model, Plan(planner.knots["state"].copy(), planner.knots["input"].copy(), gains), count
        )

    return follower


def trusting(skill):
    """Designed for process noise alone: it takes its sensors to be prompt and exact."""

    def follower(told, layout, count):
        perfect = told.conditions.model_copy(update=dict.fromkeys(SENSORS, 0))
        return skill.follower(replace(told, conditions=perfect), layout, count)

    return follower


def explore(settings, duration):
    """That many seconds of random thrust, and the crashes that they cost."""
    flights, seeds = [], count(CRUISE_SEED)
    while seconds(flights) < duration:
        seed = next(seeds)
        flights += record(settings, seed, exploring(seed))
    late = settings.conditions.observation_delay
    return flights, sum(sortie.start + len(sortie.states) + late <= settings.ticks for sortie in flights)


def rows(settings, seeds=UNSEEN, **budget):
    pilot = measure(settings, seeds=seeds)
    flights, demonstrations = lessons(settings)
    cruise, (explored, crashes) = flights[len(demonstrations) :], explore(settings, seconds(flights))

    def trained(data=flights, **changes):
        return train(settings, data, demonstrations, **budget | changes).skill

    def row(name, follower, world=settings):
        return measure(world, flying_by(follower), seeds).row(name, pilot)

    def no_gravity(told, data):
        return fit_model(replace(told, gravity=0.0), data)

    def changed(**conditions):
        return settings.model_copy(update={"conditions": settings.conditions.model_copy(update=conditions)})

    skill = trained()
    yield row("apprentice", skill.follower)
    yield row("one-step fit", trained(fit=fit_one_step).follower)
    yield row("no gravity subtraction", trained(fit=no_gravity).follower)
    yield row("no refit", trained(refits=0).follower)
    yield row("model from the cruise alone", trained(cruise).follower)
    yield row("  and no refit", trained(cruise, refits=0).follower)
    yield row("  and a one-step fit", trained(cruise, refits=0, fit=fit_one_step).follower)
    yield row(f"model from random exploration ({crashes} crashes)", trained(explored).follower)
    yield row("no input-change penalty", without(skill, "thrust_change", "torque_change").follower)
    yield row("one phase", one_phase(skill))
    yield row("no integral", without(skill, "pitch_integral").follower)
    yield row("uniform weights", replace(skill, weights=np.ones(len(FEATURES))).follower)
    yield row("inverse RL's starting weights", trained(rounds=1).follower)
    yield row("process noise only", skill.follower, changed(**dict.fromkeys(SENSORS, 0)))
    yield row("observation noise and delay only", skill.follower, changed(wind=0.0, gust=0.0))
    yield row("both, but designed for process noise only", trusting(skill))
    yield pilot.row("synthetic pilot", pilot)
    yield measure(settings, replaying(demonstrations[0].sortie.commands), seeds).row("open-loop replay", pilot)
    yield measure(settings, FollowingPid, seeds).row("PID", pilot)
    yield row("iLQR on the true model", replace(skill, model=truth(settings)).follower)


if __name__ == "__main__":
    print_table(__doc__, list(rows(setting())))
