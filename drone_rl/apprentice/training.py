"""The apprenticeship, start to finish. It sees the real drone only through `fly`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from drone_controllers.aerobatics.apprentice import LearnedModelAndCost
from drone_controllers.aerobatics.model import Model, PriorKnowledge
from drone_rl.apprentice.fit import fit_model
from drone_rl.apprentice.reward import Inference, infer_weights
from drone_rl.apprentice.segments import Demonstration, FlightSegment
from drone_rl.apprentice.settings import REFITS, ROUNDS
from drone_rl.seeds import FIRST_DRAWN_SEED

SEEDS_A_RUN = 1000  # rollouts take seeds from the start of a run's block, and real flights from its end


@dataclass(frozen=True)
class Apprenticeship:
    models: list[Model]  # the first fit, then each refit
    inference: Inference
    segments: list[FlightSegment]  # all that the last fit saw

    @property
    def model_and_cost(self) -> LearnedModelAndCost:
        return LearnedModelAndCost(self.models[-1], self.inference.weights)


def learn(
    prior: PriorKnowledge,
    segments: Sequence[FlightSegment],
    demonstrations: Sequence[Demonstration],
    fly: Callable[[LearnedModelAndCost, dict | None, int], list[FlightSegment]],
    *,
    refits: int = REFITS,
    rounds: int = ROUNDS,
    seed: int = 0,
    fit: Callable[[PriorKnowledge, list[FlightSegment]], Model] = fit_model,
    progress: Callable[[], None] = lambda: None,
) -> Apprenticeship:
    """Fit a model to `segments` and infer a cost. Then fly, add the flight and refit, and infer the cost again.

    There is no exploration: each flight is the best try at a demonstrated manoeuvre. Where the model is wrong, that
    try goes astray, and so records the very data that the model lacked.

    `fly` takes a model and cost, a manoeuvre's layout and a seed, and flies the real drone. It is called `refits`
    times. `rounds` limits each inference, and `progress` is called after each round.
    """
    first_seed, data = FIRST_DRAWN_SEED + SEEDS_A_RUN * seed, list(segments)
    models = [fit(prior, data)]
    inference = infer_weights(prior, models[0], demonstrations, rounds, first_seed, progress)
    for number in range(refits):
        layout = demonstrations[number % len(demonstrations)].layout
        data += fly(LearnedModelAndCost(models[-1], inference.weights), layout, first_seed + SEEDS_A_RUN - 1 - number)
        models.append(fit(prior, data))
    if refits:
        inference = infer_weights(prior, models[-1], demonstrations, rounds, first_seed, progress)
    return Apprenticeship(models, inference, data)
