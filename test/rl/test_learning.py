"""The learners' mathematics, against autograd, closed forms and an exact solution."""

import numpy as np
import pytest
import torch
from gymnasium.spaces import Box, Discrete
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog
from torch.distributions import Normal, TanhTransform, TransformedDistribution

from drone_controllers.learned.network import Network
from drone_rl import value_iteration as vi
from drone_rl.dqn import DqnAgent, td_loss
from drone_rl.mlp import Adam, Mlp
from drone_rl.replay import GOES_ON, NO_STEP, TERMINATED, TRUNCATED, Minibatch, ReplayBuffer
from drone_rl.sac import SacAgent, SquashedGaussian, critic_loss
from drone_rl.training.settings import DqnHyperparameters, SacHyperparameters, default_hyperparameters

CPU = torch.device("cpu")
SMALL = {"hidden": [16, 8], "precision": "float32"}


def by_autograd(network, inputs):
    """The network's outputs through PyTorch's own graph, and the weights to differentiate by."""
    weights = network.weights.clone().requires_grad_()
    layers = network._split(weights)
    for weight, bias in layers[:-1]:
        inputs = torch.nn.functional.leaky_relu(inputs @ weight + bias, network.leak)
    return inputs @ layers[-1][0] + layers[-1][1], weights


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-5), (torch.bfloat16, 0.1)])
@pytest.mark.parametrize(("outputs", "leak"), [(1, 0.1), (3, 0.0)])
def test_the_backward_pass_is_autograds(dtype, tolerance, outputs, leak):
    generator = torch.Generator().manual_seed(0)
    network = Mlp([5, 32, 16, outputs], 2, CPU, dtype, leak)
    network.initialise(generator)
    inputs, slope = torch.randn(64, 5, generator=generator), torch.randn(2, 64, outputs, generator=generator)
    network.forward(inputs)
    by_inputs = network.backward(slope, inputs=slice(None))
    wanted, weights = by_autograd(network, inputs.requires_grad_())
    wanted.backward(slope)
    assert (network.gradient - weights.grad).norm() < tolerance * weights.grad.norm()
    assert (by_inputs - inputs.grad).norm() < tolerance * inputs.grad.norm()


def test_dropouts_gradient_matches_finite_differences():
    network, inputs = Mlp([3, 8, 8, 1], 1, CPU, torch.float32), torch.linspace(-1, 1, 30).view(10, 3)
    network.initialise(torch.Generator().manual_seed(0))

    def total():
        return network.forward(inputs, 0.3, torch.Generator().manual_seed(1)).sum()

    before = total()
    network.backward(torch.ones(1, 10, 1))
    network.weights += 1e-4 * network.gradient
    assert float(total() - before) == pytest.approx(1e-4 * float(network.gradient.square().sum()), rel=0.02)


def test_adam_is_pytorchs():
    network, generator = Mlp([3, 4, 1], 1, CPU, torch.float32), torch.Generator().manual_seed(0)
    network.initialise(generator)
    theirs = network.weights.clone().requires_grad_()
    adam, reference = Adam(network, 0.1, 0.7), torch.optim.AdamW([theirs], 0.01, (0.7, 0.999), weight_decay=0.1)
    for number in range(1, 20):
        theirs.grad = network.gradient.normal_(generator=generator).clone()
        adam.step(0.01, number)
        reference.step()
    torch.testing.assert_close(network.weights, theirs.detach())


@pytest.mark.parametrize("huber", [0, 0.7])
def test_sacs_gradients_are_those_of_its_losses(huber):
    hparams = SacHyperparameters.model_validate(default_hyperparameters("sac", "race") | SMALL | {"huber": huber})
    agent = SacAgent(hparams, (Box(-9, 9, (4,)), Box(-1, 1, (2,))), 0, CPU)
    torch.manual_seed(0)
    seen = torch.randn(32, 4)
    minibatch = Minibatch(seen, torch.rand(32, 2), torch.randn(32), torch.randn(32, 4), torch.rand(32), None)

    def policy(observations):
        outputs, weights = by_autograd(agent.actor, observations)
        mean, std = outputs[0, :, :2], (outputs[0, :, 2:].sigmoid() * 6 - 5).exp()
        actions = (mean + std * torch.randn(32, 2, generator=torch.Generator().manual_seed(1))).tanh()
        log_probability = TransformedDistribution(Normal(mean, std), TanhTransform()).log_prob(actions).sum(1)
        return torch.cat([observations, actions], 1), log_probability, weights

    agent.generator.manual_seed(1)
    agent.critic_gradient(minibatch, agent.policy(minibatch.next_observations), 0.3)
    pair, log_probability, _ = policy(minibatch.next_observations)
    soft_value = by_autograd(agent.targets, pair)[0].amin(0)[:, 0] - 0.3 * log_probability
    values, weights = by_autograd(agent.critics, torch.cat([seen, minibatch.actions], 1))
    target = (minibatch.returns + minibatch.discounts * soft_value).detach()
    sum(torch.nn.functional.huber_loss(each[:, 0], target, delta=huber or 1e9) for each in values).backward()
    torch.testing.assert_close(agent.critics.gradient, weights.grad, atol=1e-5, rtol=1e-3)

    agent.generator.manual_seed(1)
    agent.actor.backward(agent.actor_output_gradient(seen, agent.policy(seen), 0.3))
    pair, log_probability, weights = policy(seen)
    (0.3 * log_probability - by_autograd(agent.critics, pair)[0].mean(0)[:, 0]).mean().backward()
    torch.testing.assert_close(agent.actor.gradient, weights.grad, atol=1e-5, rtol=1e-3)


def random_minibatch(actions, weighted):
    """32 transitions, with errors on both sides of the Huber loss's threshold."""
    weights = torch.rand(32) if weighted else None
    return Minibatch(torch.randn(32, 4), actions, 2 * torch.randn(32), torch.randn(32, 4), torch.rand(32), weights)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("huber", [0, 0.7])
def test_sacs_gradients_are_autograds_of_the_losses_written_beside_them(huber, weighted):
    hparams = SacHyperparameters.model_validate(default_hyperparameters("sac", "race") | SMALL | {"huber": huber})
    agent = SacAgent(hparams, (Box(-9, 9, (4,)), Box(-1, 1, (2,))), 0, CPU)
    torch.manual_seed(0)
    minibatch = random_minibatch(torch.rand(32, 2), weighted)
    agent.generator.manual_seed(1)
    draw = agent.policy(minibatch.next_observations)

    agent.critic_gradient(minibatch, draw, 0.3)
    values, weights = by_autograd(agent.critics, torch.cat([minibatch.observations, minibatch.actions], 1))
    critic_loss(values[..., 0], agent.soft_target(minibatch, draw, 0.3), huber, minibatch.weights).backward()
    torch.testing.assert_close(agent.critics.gradient, weights.grad, atol=1e-6, rtol=1e-4)

    agent.actor.backward(agent.actor_output_gradient(minibatch.next_observations, draw, 0.3))
    outputs, weights = by_autograd(agent.actor, minibatch.next_observations)
    same_draw = SquashedGaussian(outputs[0], torch.Generator().manual_seed(1))
    values, _ = by_autograd(agent.critics, torch.cat([minibatch.next_observations, same_draw.actions], 1))
    same_draw.actor_loss(values[..., 0], 0.3).backward()
    torch.testing.assert_close(agent.actor.gradient, weights.grad, atol=1e-5, rtol=1e-3)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("dueling", [False, True])
def test_dqns_gradient_is_autograds_of_the_loss_written_beside_it(dueling, weighted):
    hparams = DqnHyperparameters.model_validate(default_hyperparameters("dqn", "race") | SMALL | {"dueling": dueling})
    agent = DqnAgent(hparams, (Box(-9, 9, (4,)), Discrete(3)), 0, CPU)
    torch.manual_seed(0)
    minibatch = random_minibatch(torch.randint(3, (32,)), weighted)
    agent.gradient(minibatch)
    (values,), weights = by_autograd(agent.online, minibatch.observations)
    if dueling:
        advantages, state_values = values.split([3, 1], 1)
        values = state_values + advantages - advantages.mean(1, keepdim=True)
    td_loss(values[torch.arange(32), minibatch.actions], agent.bellman_target(minibatch), minibatch.weights).backward()
    torch.testing.assert_close(agent.online.gradient, weights.grad, atol=1e-6, rtol=1e-4)


def test_sac_starts_as_random_as_asked_and_exports_the_average_of_its_actors():
    changes = {"first_spread": 0.4, "averaging": 0.25, "actor_every": 1, "hidden": [128]}
    hparams = SacHyperparameters.model_validate(default_hyperparameters("sac", "race") | SMALL | changes)
    spaces = Box(-9, 9, (4,)), Box(-1, 1, (2,))
    agents = [SacAgent(hparams, spaces, seed, CPU) for seed in range(20)]  # random weights scatter it
    spreads = [np.arctanh(agent.explore(torch.zeros(1000, 4), 0)).std(0) for agent in agents]
    assert np.median(spreads) == pytest.approx(0.4, rel=0.15)
    agent = agents[0]
    replay = ReplayBuffer(64, 8, spaces, batch=8, steps=1, discount=0.9, priority=0, seed=0, device=CPU)
    for _ in range(3):
        replay.add(np.eye(8, 4), np.eye(8, 2), np.ones(8), np.zeros(8))
    first = agent.export()["weight0"]
    agent.update(replay, 1, 0.0)
    moved = agent.actor.layers[0][0][0].numpy() - first
    assert abs(moved).max() > 1e-3 and agent.export()["weight0"] == pytest.approx(first + 0.25 * moved, abs=1e-6)


def make_replay(capacity, envs, inputs=1, actions=2, **options):
    usual = {"batch": 200, "steps": 1, "discount": 0.5, "priority": 0.0, "seed": 0, "device": CPU}
    return ReplayBuffer(capacity, envs, (Box(-1e9, 1e9, (inputs,)), Discrete(actions)), **usual | options)


@given(
    st.lists(st.sampled_from([GOES_ON, GOES_ON, TERMINATED, TRUNCATED]), min_size=12, max_size=40),
    st.integers(1, 4),
    st.sampled_from([0.0, 0.6]),
)
def test_n_step_returns_never_cross_an_episode_or_the_rings_seam(drawn, steps, priority):
    endings = [kind for ending in drawn for kind in ([ending] if ending == GOES_ON else [ending, NO_STEP])]
    replay = make_replay(20, 2, steps=steps, priority=priority)
    for time, ending in enumerate(endings):
        replay.add(np.full((2, 1), time), np.zeros(2), np.full(2, time + 1), np.full(2, ending))
    minibatch = replay.sample()
    for start, total, end, discount in zip(
        minibatch.observations[:, 0],
        minibatch.returns,
        minibatch.next_observations[:, 0],
        minibatch.discounts,
        strict=True,
    ):
        start = int(start)
        count = next((k + 1 for k in range(steps) if endings[start + k] != GOES_ON), steps)
        assert endings[start] != NO_STEP and end == start + count
        assert total == sum(0.5**k * (start + k + 1) for k in range(count))
        assert discount == (0 if endings[start + count - 1] == TERMINATED else 0.5**count)


def test_priorities_set_how_often_a_transition_is_drawn_and_its_weight():
    replay = make_replay(40, 4, batch=20_000, priority=0.5)
    for _ in range(2):
        replay.add(np.arange(4)[:, None], np.zeros(4), np.zeros(4), np.zeros(4))
    replay.prioritise((replay.sample().observations[:, 0] + 1) ** 2)
    minibatch = replay.sample(1.0)
    assert np.bincount(minibatch.observations[:, 0].int()) / 20_000 == pytest.approx([0.1, 0.2, 0.3, 0.4], abs=0.01)
    assert minibatch.weights.numpy() == pytest.approx(1 / (minibatch.observations[:, 0].numpy() + 1), rel=0.01)


@pytest.fixture(scope="module")
def solved():
    """The altitude-hold problem, and its optimal values by linear programming."""
    problem = vi.AltitudeHold.build()
    count = len(problem.grid)
    onward = np.vstack([np.eye(count), np.zeros(count)])[problem.next_states.ravel()]
    bounds = vi.DISCOUNT * onward - np.eye(count).repeat(3, axis=0)
    return problem, linprog(np.ones(count), bounds, -problem.rewards.ravel()).x


@pytest.mark.parametrize("epsilon", [1.0, 1e-2, 1e-5])
def test_value_iterations_stopping_rule_keeps_its_promise(solved, epsilon):
    problem, exact = solved
    values, _ = vi.value_iteration(problem, vi.DISCOUNT, epsilon)
    assert epsilon / 4 < np.abs(values - exact).max() < epsilon / 2
    assert exact.max() == pytest.approx(1 / (1 - vi.DISCOUNT))


def test_the_value_iteration_example_prints_its_table(capsys):
    vi.main()
    assert " 10.00 ·" in capsys.readouterr().out


@pytest.mark.parametrize("switch", [{}, {"double": True}, {"dueling": True}, {"priority": 0.6}, {"n_step": 3}], ids=str)
def test_dqn_learns_the_values_that_value_iteration_gives(solved, switch):
    problem, _ = solved
    exact = problem.action_values(vi.value_iteration(problem, vi.DISCOUNT, 1e-6)[0], vi.DISCOUNT)
    plain = {
        "double": False,
        "dueling": False,
        "n_step": 1,
        "priority": 0,
        "hidden": [64],
        "target_rate": 0.1,
    }
    hparams = DqnHyperparameters.model_validate(
        default_hyperparameters("dqn", "race") | SMALL | plain | {"learning_rate": 1e-2} | switch
    )
    count = len(problem.grid)
    codes = np.eye(count + 1, count, dtype=np.float32)
    agent = DqnAgent(hparams, (Box(0, 1, (count,)), Discrete(3)), 0, CPU)
    replay = make_replay(
        3 * count * 5,
        3 * count,
        count,
        3,
        steps=hparams.n_step,
        discount=vi.DISCOUNT,
        priority=hparams.priority,
    )
    # Every action once from every state, then the best ones: n-step returns have no off-policy correction.
    states, actions, over = (
        np.arange(count).repeat(3),
        np.tile(np.arange(3), count),
        np.zeros(3 * count, bool),
    )
    for _ in range(hparams.n_step + 1):
        next_states = np.where(over, -1, problem.next_states[states, actions])
        endings = np.where(over, NO_STEP, np.where(next_states < 0, TERMINATED, GOES_ON))
        replay.add(codes[states], actions, problem.rewards[states, actions], endings)
        states, actions, over = next_states, exact.argmax(1)[next_states], next_states < 0
    for number in range(1, 2001):
        agent.update(replay, number, number / 2000)
    assert Network(agent.export(), count, 3)(codes[:-1]) == pytest.approx(exact, abs=0.05)
