"""Value iteration on a small altitude-hold problem: the exact answer that DQN is tested against.

Run it with `python -m drone_rl.value_iteration`.
"""

from dataclasses import dataclass

import numpy as np

from drone_sim.settings.resolve import resolve_world
from drone_sim.vehicles.model import hover_thrust
from drone_sim.vehicles.planar.physics import step
from drone_sim.vehicles.vehicle import nominal_models

HEIGHTS, SPEEDS = 6, 2  # grid points on each side of zero
PERIOD = 0.25  # s for one decision
PUSH = 4.0  # m/s² that climbing or sinking adds; the grid is spaced so that every step lands on it
SPEED_STEP, HEIGHT_STEP = PUSH * PERIOD, PUSH * PERIOD**2
ACTIONS = "↓·↑"
DISCOUNT = 0.9


@dataclass(frozen=True)
class AltitudeHold:
    """A level drone earns up to 1 a step for staying near a height. Leaving the grid ends the episode."""

    grid: np.ndarray  # (S, 2): height error and climb rate, in grid steps
    next_states: np.ndarray  # (S, A): the next state's index, or -1 off the grid
    rewards: np.ndarray  # (S, A)

    @classmethod
    def build(cls) -> "AltitudeHold":
        """Tabulate the simulator's physics for every state of the grid and every action."""
        model = nominal_models(resolve_world("race").drone)[0]
        grid = [(h, s) for h in range(-HEIGHTS, HEIGHTS + 1) for s in range(-SPEEDS, SPEEDS + 1)]
        next_states, rewards = np.full((len(grid), 3), -1), np.zeros((len(grid), 3))
        for index, (height, speed) in enumerate(grid):
            for action in range(3):
                thrust = hover_thrust(model) + (action - 1) * PUSH * model["mass"] / 2
                state = 0.0, height * HEIGHT_STEP, 0.0, 0.0, speed * SPEED_STEP, 0.0
                _, z, _, _, vz, _ = step(state, thrust, thrust, model, PERIOD)
                next_height, next_speed = round(z / HEIGHT_STEP), round(vz / SPEED_STEP)
                if (next_height, next_speed) in grid:
                    next_states[index, action] = grid.index((next_height, next_speed))
                    rewards[index, action] = 1 - abs(next_height) / HEIGHTS
        return cls(np.array(grid), next_states, rewards)

    def action_values(self, values: np.ndarray, discount: float) -> np.ndarray:
        """The Bellman backup: Q(s, a) = r(s, a) + discount * v(s')."""
        return self.rewards + discount * np.where(self.next_states >= 0, values[self.next_states], 0.0)


def value_iteration(problem: AltitudeHold, discount: float, epsilon: float) -> tuple[np.ndarray, int]:
    """Returns each state's value, (S,), and the number of sweeps taken.

    The values are within `epsilon` / 2 of the optimum, and their greedy policy is within `epsilon`.
    """
    values, sweeps = np.zeros(len(problem.grid)), 0
    while True:
        improved, sweeps = problem.action_values(values, discount).max(axis=1), sweeps + 1
        if np.abs(improved - values).max() < epsilon * (1 - discount) / (2 * discount):
            return improved, sweeps
        values = improved


def main() -> None:
    """Print the solution as a table of heights against climb rates."""
    problem = AltitudeHold.build()
    values, sweeps = value_iteration(problem, DISCOUNT, epsilon=1e-3)
    best = problem.action_values(values, DISCOUNT).argmax(axis=1)
    cells = np.array([f"{value:6.2f} {ACTIONS[action]}" for value, action in zip(values, best, strict=True)])
    print(f"Converged in {sweeps} sweeps. Each cell has the value and the best action.")
    print("  height" + "".join(f"{speed * SPEED_STEP:+4.0f} m/s" for speed in range(-SPEEDS, SPEEDS + 1)))
    heights, _ = problem.grid.T
    for height in range(HEIGHTS, -HEIGHTS - 1, -1):
        print(f"{height * HEIGHT_STEP:+6.2f} m" + "".join(cells[heights == height]))


if __name__ == "__main__":
    main()
