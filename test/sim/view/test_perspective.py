import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from drone_sim.errors import InputError
from drone_sim.scene import Frame, RacerFrame, Shape
from drone_sim.settings.resolve import resolve
from drone_sim.settings.schema import Arena, Racer
from drone_sim.view import solids
from drone_sim.view.art import pygame
from drone_sim.view.cameras import CAMERAS, Rig, SmoothedPose, check_choice
from drone_sim.view.charts import CHARTS
from drone_sim.view.lens import MARGIN, NEAR, Lens, Viewpoint
from drone_sim.view.painter import SIZE, Painter, picture
from drone_sim.view.trails import Trails
from drone_sim.view.window import Window

SETTINGS = resolve(controller="pid", vehicle="quadrotor")
HOVERING = RacerFrame("pid", (0.0, 0.0, 13.625))
LENS = Lens(Viewpoint((1.0, 2.0, 3.0), 0.7, 0.3, 0.8), (400, 300))
RED, GREEN = (1.0, 0.0, 0.0, 1.0), (0.0, 1.0, 0.0, 1.0)


def facing(degrees, racer=HOVERING):
    return replace(racer, attitude=tuple(Rotation.from_euler("z", degrees, degrees=True).as_quat()))


def chased(racer):
    """The field's part of the chase camera's picture."""
    return picture(Painter(SETTINGS, camera="chase"), Frame(0, [racer]), SIZE)[20:760, 20:760].astype(int)


def balloon(point, radius=1.0, colour=RED, kind="balloons"):
    return Shape(str(point), kind, (point,), radius, colour)


def in_view(points):
    local = LENS.local(points)
    return (local[..., 2] >= NEAR) & (abs(LENS.pixels(local) - LENS.centre) <= LENS.centre + MARGIN).all(-1)


def test_the_lens_and_the_drone_turn_as_scipy_does():
    points = np.random.default_rng(0).uniform(-9, 9, (50, 3))
    ahead, left, up = Rotation.from_euler("ZY", [0.7, 0.3]).apply(points - (1, 2, 3), inverse=True).T
    assert LENS.local(points) == pytest.approx(np.stack([-left, -up, ahead], 1))
    turn = Rotation.from_rotvec([0.3, -2.0, 1.1])
    assert solids.rotation(tuple(turn.as_quat())) == pytest.approx(turn.as_matrix())


def test_segments_are_cut_where_points_along_them_leave_the_view():
    ends = np.random.default_rng(0).uniform(-9, 9, (200, 2, 3))
    shown, pixels, _ = LENS.segments(ends)
    assert 20 < len(shown) < 180
    for index, (start, end) in enumerate(ends):
        along = np.linspace(start, end, 20_000)
        seen = LENS.pixels(LENS.local(along[in_view(along)]))
        assert (index in shown) == bool(len(seen))
        if len(seen):
            assert pixels[shown == index][0] == pytest.approx(seen[[0, -1]], abs=2)


def test_a_floor_that_runs_behind_the_camera_covers_the_pixels_whose_rays_meet_it():
    ((_, corners),) = LENS.polygons(np.array([[(-9, -9, 0), (9, -9, 0), (9, 9, 0), (-9, 9, 0)]], float))
    surface = pygame.Surface(LENS.size)
    pygame.draw.polygon(surface, "white", corners)
    rays = np.dstack([*(np.mgrid[:400, :300] + 0.5 - LENS.centre[:, None, None]), np.full((400, 300), LENS.focal)])
    rays = rays @ LENS.axes
    hits = LENS.eye - rays * LENS.eye[2] / rays[..., 2:]
    expected = (rays[..., 2] < 0) & (abs(hits[..., :2]) < 9).all(-1)
    assert expected.mean() > 0.2
    assert np.mean(expected != (pygame.surfarray.array_red(surface) > 0)) < 0.01


@pytest.mark.parametrize("distance", [0.0, 8.0])  # the nearer is too large for a sprite of its own
def test_a_sphere_is_as_large_as_the_angle_that_it_fills(distance):
    view = Rig(SETTINGS, 0.25)
    view.camera = "chase"
    lens = Lens(view.viewpoint(HOVERING, 0), (740, 740))
    centre = tuple(lens.eye + (6 + distance) * lens.axes[2])
    drawn = chased(replace(HOVERING, shapes=(balloon(centre, 2.0, kind="dots"),))) != chased(HOVERING)
    rows, columns = np.nonzero(drawn.any(2))
    assert (rows.mean(), columns.mean()) == pytest.approx((370, 370), abs=3)
    assert np.ptp(columns) / 2 == pytest.approx(lens.focal * math.tan(math.asin(2 / (6 + distance))), abs=2.5)


def test_the_nearer_balloon_is_in_front_whatever_their_order():
    near, far = balloon((6.0, 0.0, 13.0)), balloon((12.0, 0.0, 11.6), 2.0, GREEN)
    for shapes in ((near, far), (far, near)):
        red, green, _ = chased(replace(HOVERING, shapes=shapes))[355, 360]
        assert red > 1.5 * green


@pytest.mark.parametrize(
    ("heading", "point", "row", "column"),
    [
        (0, (0, 9, 14), None, 0),
        (180, (0, 9, 14), None, 739),
        (0, (-9, -1, 14), None, 739),
        (0, (0, 0, 26), 0, None),
        (0, (0, 0, 2), 739, None),
    ],
)
def test_an_arrow_at_the_edge_points_to_a_balloon_out_of_sight(heading, point, row, column):
    racer = facing(heading)
    drawn = chased(replace(racer, shapes=(balloon(point),)))
    rows, columns = np.nonzero((drawn == (0x4C, 0xC9, 0xF0)).all(2) & (drawn != chased(racer)).any(2))
    assert abs(columns.mean() - column if row is None else rows.mean() - row) < 45


def test_the_chase_camera_turns_smoothly_the_short_way_and_cuts_on_a_seek():
    follower = SmoothedPose(1.0)
    follower.follow(facing(170), 0.0)
    follower.follow(facing(-170), 1 / 60)
    assert 170 < math.degrees(follower.heading) < 173
    follower.follow(facing(90, replace(HOVERING, position=(5.0, 0.0, 2.0))), -5.0)
    assert (*follower.position, follower.heading) == pytest.approx((5, 0, 2, math.pi / 2))


def test_the_chase_camera_holds_its_heading_through_a_flip():
    follower = SmoothedPose(1.0)
    for tick in range(61):
        flipping = Rotation.from_euler("ZYX", [0.5, math.tau * tick / 60, 0.02])
        follower.follow(replace(HOVERING, attitude=tuple(flipping.as_quat())), tick / 60)
        assert follower.heading == pytest.approx(0.5, abs=0.03)


def test_a_trail_does_not_join_a_crash_to_the_respawn():
    trails = Trails(unbroken=False)
    trails.extend(replace(HOVERING, position=(9.0, 0.0, 0.0), crashes=1, respawn_in=0.01), 1.0)
    assert trails.extend(replace(HOVERING, crashes=1), 1.02) == [(HOVERING.position, 1.0)]


def test_keys_and_the_mouse_steer_the_window_and_a_person_is_chased(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    racers = [Racer(name="pid", source="pid"), Racer(name="me", source="teleop")]
    window = Window(SETTINGS.model_copy(update={"racers": racers}))
    view = window._painter.view

    def send(kind, **fields):
        pygame.event.post(pygame.event.Event(kind, **fields))
        list(window.key_events())
        return view.rig.viewpoint(None, 0)

    try:
        assert (view.rig.camera, view.focus) == ("chase", "me")
        send(pygame.KEYDOWN, key=pygame.K_f)
        before = send(pygame.KEYDOWN, key=pygame.K_c)
        assert (view.rig.camera, view.focus) == ("orbit", "pid")
        assert send(pygame.MOUSEMOTION, rel=(50, 0), buttons=(0, 0, 0)) == before
        dragged = send(pygame.MOUSEMOTION, rel=(50, 0), buttons=(1, 0, 0))
        assert dragged.bearing < before.bearing
        assert math.hypot(*send(pygame.MOUSEWHEEL, y=1).eye[:2]) < math.hypot(*dragged.eye[:2])
    finally:
        window.close()


@pytest.mark.parametrize(
    ("vehicle", "camera", "follow", "words"),
    [("quadrotor", "side", None, "chase"), ("planar", "top", None, "planar"), ("planar", None, "sac", "pid")],
)
def test_a_camera_or_racer_that_is_not_there_is_refused(vehicle, camera, follow, words):
    with pytest.raises(InputError, match=words):
        check_choice(resolve(controller="pid", vehicle=vehicle), camera, follow)


def test_the_terminal_tells_a_person_where_the_balloon_is_from_the_nose():
    racer, chart = facing(90, replace(HOVERING, shapes=(balloon((3.0, 4.0, 12.625)),))), CHARTS[type(SETTINGS.drone)]
    said = " ".join(" ".join(chart.readings(racer)).split())
    assert "heading +90°" in said and "balloon ↗ 5.1 m 4.0 m ahead 3.0 m right 1.0 m down" in said
    assert chart.place((13.625, 13.625, 0), SETTINGS.arena) == (0, 0)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.tuples(st.integers(1, 1500), st.integers(1, 1000)),
    st.sampled_from([(1, 2), (13.625, 27.25), (1e4, 2), (1, 1e4), (1e4, 1e4)]),
    st.sampled_from([0, 1, 2, 32]),
    st.sampled_from(CAMERAS),
    st.integers(0, 2**32),
)
def test_any_flight_in_any_field_can_be_drawn_at_any_size(size, field, count, camera, seed):
    generator, (half, height) = np.random.default_rng(seed), field
    arena = Arena(half_width=half, height=height, respawn_wait=1)
    painter = Painter(SETTINGS.model_copy(update={"arena": arena}), camera=camera)
    painter.view.zoom(generator.uniform(-30, 30))
    painter.view.drag(*generator.uniform(-300, 300, 2))
    spot = generator.choice([-1, 0, 1], 3) * (half, half, height / 2) + (0, 0, height / 2)

    def near():
        return tuple(spot + generator.normal(0, 2, 3))

    for time in (0.0, 0.1, 0.2, 0.1):
        racers = [
            RacerFrame(
                f"racer_{k}",
                near(),
                tuple(Rotation.from_rotvec(generator.normal(0, 2, 3)).as_quat()),
                thrust=tuple(generator.uniform(-1, 9, 4)),
                respawn_in=k % 3 == 1,
                shapes=(
                    balloon(near(), 10 ** generator.uniform(-3, 1)),
                    Shape("route", "path", (near(), near()), 0.04, RED),
                    Shape("odd", "lines", (near(), near(), near()), 0.5, GREEN),
                    Shape("lone", "path", (near(),), 0.0, GREEN),
                ),
            )
            for k in range(count)
        ]
        with np.errstate(divide="raise", invalid="raise"):
            assert picture(painter, Frame(time, racers), size).shape == (size[1], size[0], 3)
