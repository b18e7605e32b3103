import json

from flights import fly

from drone_sim.settings.resolve import resolve


def test_a_pid_that_joins_takes_the_gains_for_the_races_drone(ros, write):
    options = {"vehicle": "crazyflie", "duration": 3}
    nodes = ros.race(controller="external:pid", speed=0, **options)
    ros.run("pid", max_speed=4.0)
    assert nodes["simulator"].finish() == 0
    config = write("c.yaml", "pid: {max_speed: 4}")
    (racer,) = json.loads(ros.results_file.read_text())["settings"]["racers"]
    assert racer["parameters"] == resolve(controller="pid", config=config, **options).racers[0].parameters
    assert [ros.episodes()["pid"]] == fly("pid", config=config, **options).episodes
