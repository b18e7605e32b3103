"""The ROS namespace that holds this process's race. Our code names topics and frames as if there were none."""

_namespace = ""  # such as /sim1; empty at the root. A process serves one race.


def enter(namespace: str) -> None:
    """The first node of a process calls this, with the namespace that launch or a remapping gave the race."""
    global _namespace
    _namespace = namespace.rstrip("/")


def current() -> str:
    return _namespace


def scoped(name: str) -> str:
    """A topic's or a service's name on the graph. ROS itself places a relative name."""
    return _namespace + name if name.startswith("/") else name


def frame(name: str) -> str:
    """The full name of one of the race's frames, such as `map` or `pid/base_link`."""
    return f"{_namespace}/{name}"[1:]
