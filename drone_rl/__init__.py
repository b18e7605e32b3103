"""Gymnasium environments and everything that learns. Importing this registers the environments."""

import gymnasium


def _register(name: str, batch: str, **defaults: object) -> None:
    gymnasium.register(
        name,
        entry_point="drone_rl.envs.single:DroneEnv",
        vector_entry_point="drone_rl.envs.vector:DroneVectorEnv",
        kwargs={"batch": batch, **defaults},
    )


_register("DroneRace-v0", "drone_rl.envs.race:RaceBatch")
_register("DroneRaceDiscrete-v0", "drone_rl.envs.race:RaceBatch", actions="full")
_register("DroneForage-v0", "drone_rl.envs.forage:ForageBatch")
_register("DroneTrack-v0", "drone_rl.envs.track:TrackBatch")
