"""Races that share a ROS domain, each in a namespace of its own."""

import json
from dataclasses import replace

from flights import fly

from drone_sim.bags.recording import Recording


def start(ros, namespace, **options):
    specs = ros.plan(speed=0, duration=2, json=ros.folder / f"{namespace[1:].replace('/', '_')}.json", **options)
    moved = {name: replace(spec, namespace=(namespace + spec.namespace).rstrip("/")) for name, spec in specs.items()}
    return {name: ros.command(spec) for name, spec in moved.items()}


def test_two_races_share_a_domain_and_keep_to_their_namespaces(ros, tmp_path):
    from nav_msgs.msg import Odometry

    races = {
        "/one": {"controller": "pid", "seed": 1},
        "/lab/two": {"controller": "pid", "seed": 2, "record": tmp_path / "bag"},
    }
    commands = {namespace: start(ros, namespace, **options) for namespace, options in races.items()}
    heard = {namespace: ros.probe.collect(Odometry, f"{namespace}/pid/odom") for namespace in races}
    # Neither starts without its controller, so both are on the graph at once.
    nodes = [ros.start(*command) for race in commands.values() for name, command in race.items() if name != "pid"]
    ros.probe.until(lambda: all(heard.values()))
    again = ros.start(*commands["/one"]["simulator"])
    assert again.finish() == 1 and "in the namespace /one" in again.output
    names = {
        name for name, _ in ros.probe.node.get_topic_names_and_types() + ros.probe.node.get_service_names_and_types()
    }
    assert {"/one/clock", "/lab/two/race/state"} <= names
    outside = {name for name in names if not name.startswith(("/one/", "/lab/two/", "/probe/"))}
    assert outside <= {"/rosout", "/parameter_events"}
    for namespace, (first, *_) in heard.items():
        assert (first.header.frame_id, first.child_frame_id) == (
            f"{namespace[1:]}/map",
            f"{namespace[1:]}/pid/base_link",
        )

    nodes += [ros.start(*race["pid"]) for race in commands.values()]
    assert [node.finish() for node in nodes] == [0] * len(nodes)
    for file, seed in (("one.json", 1), ("lab_two.json", 2)):
        (result,) = json.loads((tmp_path / file).read_text())["results"]
        assert result["episodes"] == fly("pid", [seed], duration=2).episodes
    assert Recording(tmp_path / "bag").results()[0].episodes == result["episodes"]
