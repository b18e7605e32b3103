"""What the aerobatics benchmarks share: the pilot's flights made in-process, and a measure of any controller."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from drone_controllers.aerobatics.apprentice import Apprentice
from drone_controllers.aerobatics.model import INPUTS, PriorKnowledge
from drone_controllers.aerobatics.synthetic import STYLES, true_model
from drone_rl.apprentice.flight_logs import fly_apprentice, fly_logged
from drone_rl.apprentice.reward import features
from drone_rl.apprentice.segments import Demonstration, FlightSegment
from drone_rl.apprentice.training import learn
from drone_sim.evaluation.results import RacerResult
from drone_sim.evaluation.run import Episodes, outcome
from drone_sim.racers.runner import ControllerRunner, brief
from drone_sim.settings.resolve import resolve
from drone_sim.tasks.aerobatics.manoeuvre import idealise

CRUISE_SEED = 1_000_000  # the demonstrations follow it, as in the manual's commands
UNSEEN = range(100)


def pilot_settings(course="flips", pilot=None, **conditions):
    """Settings for the synthetic pilot, with changes to its parameters and to `rough`."""
    settings = resolve(task="aerobatics", controller="synthetic", course=str(course))
    racer = settings.racers[0]
    racer = racer.model_copy(update={"parameters": racer.parameters | (pilot or {})})
    changed = settings.conditions.model_copy(update=conditions)
    return settings.model_copy(update={"racers": [racer], "conditions": changed})


def layout_of(settings):
    return settings.courses[0].layout


def true_model_of(settings):
    return true_model(brief(settings, 1))


def record(settings, seed, kind=None):
    """The segments that a bag of this flight would hold."""
    return fly_logged(
        settings, layout_of(settings), seed, ControllerRunner(_racer(settings, kind), settings, 1, kind).command
    )


def _racer(settings, kind):
    return settings.racers[0].model_copy(update={"parameters": {}} if kind else {})


def training_data(settings, kind=None, first_seed=CRUISE_SEED):
    """All the recorded flight, which is a minute of cruising and five demonstrations; then those five."""
    shown = [record(settings, first_seed + 1 + number, kind)[0] for number in range(5)]
    cruising = settings.model_copy(update={"courses": pilot_settings("cruise").courses})
    return shown + record(cruising, first_seed, kind), [Demonstration(s, layout_of(settings)) for s in shown]


def train(settings, segments, demonstrations, **changes):
    """Run the apprenticeship in `settings`. `changes` are keyword arguments of `learn`."""
    return learn(PriorKnowledge.of(settings), segments, demonstrations, partial(fly_apprentice, settings), **changes)


def controller_from(make_regulator):
    """A controller class from a function of (prior, layout, count), such as `LearnedModelAndCost.regulator`."""

    class Variant(Apprentice):
        def prepare(self):
            return make_regulator(PriorKnowledge.of(self.briefing), self.briefing.course, self.briefing.count)

    return Variant


@dataclass
class Measurement:
    result: RacerResult
    features: np.ndarray  # from the true states

    @property
    def counted(self):
        """The share of repetitions that scored."""
        return self.result.mean / self.result.average("repetitions")

    @property
    def crashes(self):
        return sum(episode["crashes"] for episode in self.result.episodes)

    @property
    def error(self):
        return self.result.average("rms_error")

    def cost(self, style="tight"):
        """The mean cost of a tick, under the hidden weights of the synthetic pilot's `style`."""
        return STYLES[style] @ self.features

    def row(self, name, pilot, style="tight"):
        """A table's row, with the error and cost relative to the measurement `pilot`."""
        return {
            "variant": name,
            "counted": f"{self.counted:.1%}",
            "crashes": str(self.crashes),
            "RMS error (m)": f"{self.error:.4f}",
            "against the pilot": f"{self.error / pilot.error - 1:+.1%}",
            "pilot's hidden cost": f"{self.cost(style) / pilot.cost(style):.3f}×",
        }


def measure(settings, kind=None, seeds=UNSEEN):
    """Fly the pilot, or the class `kind`, as `drone-sim eval` would, and keep the features too."""
    courses = settings.courses * len(seeds)
    episodes, pilot = (
        Episodes(settings, seeds, courses),
        ControllerRunner(_racer(settings, kind), settings, len(seeds), kind),
    )
    states, commands = [], []
    while not episodes.over:
        states.append(episodes.truth)
        commands.append(pilot.command(episodes.observe()))
        episodes.step(commands[-1])
    states = np.stack(states, axis=1)
    thrusts = np.stack(commands, axis=1)[..., :INPUTS].clip(settings.drone.thrust_min, settings.drone.thrust_max)
    ideal, model = idealise(layout_of(settings), settings.arena), true_model_of(settings)
    means = [
        features(ideal, model, FlightSegment(*flight, 0)).mean(axis=0) for flight in zip(states, thrusts, strict=True)
    ]
    outcomes = [outcome(episodes.task, i, courses) for i in range(len(seeds))]
    return Measurement(RacerResult(pilot.name, outcomes), np.mean(means, axis=0))
