"""Where in each zone a simulated driver's fixations land."""

import numpy as np

from gazewise.drive.cabin import Cabin, Zone
from gazewise.drive.simulator.conditions import Conditions
from gazewise.drive.simulator.noise import log_uniform
from gazewise.drive.simulator.route import Route

POINTS = 96  # tried in each zone

# Where people look when they look at no zone, in a left-hand-drive car, and how often each is a driver's habit.
LAP = Zone.box("lap", (-12, 25), (-62, -38))
ELSEWHERE = {
    LAP: 0.5,
    Zone.box("console", (30, 70), (-62, -38)): 0.25,
    Zone.box("passenger seat", (55, 95), (-40, -17)): 0.1,
    Zone.box("door", (-70, -25), (-50, -25)): 0.07,
    Zone.box("roof", (-20, 30), (25, 42)): 0.08,
}


class Targets:
    """One driver's favourite spots in one real car, which differs from its drawing."""

    def __init__(self, cabin: Cabin, conditions: Conditions, rng: np.random.Generator) -> None:
        self.cabin, self.conditions = cabin, conditions
        elsewhere = list(ELSEWHERE)[rng.choice(len(ELSEWHERE), p=list(ELSEWHERE.values()))]
        elsewhere = LAP if conditions.task == "phone" and rng.random() < 0.8 else elsewhere
        bounds = np.array([zone.bounds_deg for zone in cabin.zones] + [elsewhere.bounds_deg * (cabin.side, 1)])
        centre, half = bounds.mean(axis=1)[:, None], np.abs(np.diff(bounds, axis=1)) / 2
        within = rng.uniform(-1, 1, (len(bounds), POINTS, 2))
        self.points = centre + within * half
        seen = cabin.zone_at(self.points) == np.arange(len(bounds))[:, None]
        self.visible = seen.any(axis=1)
        central = (1 - within**2).prod(axis=2)
        self.liking = seen * central ** rng.uniform(0.3, 2) + 1e-12

        outside = np.array([zone.is_outside for zone in cabin.zones] + [False])
        # Through the glass, what is worth a look lies near the horizon, and apart from the road.
        aside = np.abs(self.points[..., 0])
        worth = np.exp(-(((self.points[..., 1] - 1) / 6) ** 2) - (np.maximum(aside - 50, 0) / 20) ** 2)
        worth *= 1e-3 + np.tanh(aside / 35) ** 3
        favourite = seen * np.where(outside[:, None], worth * central**0.4, central**3) + 1e-12
        self.spot = self.points[np.arange(len(bounds)), _choose(favourite, np.arange(len(bounds)), rng)]
        self.spot[cabin.road] = centre[cabin.road, 0] + rng.normal(0, 0.8, 2)
        self.scatter = np.minimum(half[:, 0], (11, 7)) * log_uniform(0.1, 0.45, rng)

        self.second_deg = np.minimum(half[:, 0], (11, 7)) * rng.uniform(-0.8, 0.8, self.spot.shape)  # a second spot
        self.second_share = rng.uniform(-1, 0.5, (len(bounds), 1))

        far = 1 + np.abs(self.spot[:, :1]) / (40, 200)
        squeeze = np.exp(conditions.misplace_deg * rng.normal((-0.03, -0.01), 0.035))
        self.shift = conditions.misplace_deg * far * rng.normal(0, (0.85, 1), self.spot.shape)
        self.shift += self.spot * (squeeze - 1)
        # A taller or shorter driver sees all that is near shifted, and most of all what is drawn above the horizon.
        # There the eyes also stop short, and lids and cameras below the face flatten what is left.
        near = ~outside * np.where(self.spot[:, 1] > 3, 1.0, 0.3)
        self.shift[:, 1] += near * conditions.misplace_deg * rng.normal(-1.1, 0.8)
        self.shift[cabin.road] = 0

    def in_zones(self, zone: np.ndarray, glance: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """(N, 2) for fixations in these zones. Those of one glance lie near each other."""
        scatter = 0.8 * rng.normal(size=(glance[-1] + 1, 2))[glance] + 0.6 * rng.normal(size=(len(zone), 2))
        second = rng.random(glance[-1] + 1)[glance, None] < self.second_share[zone]
        targets = self.spot[zone] + self.scatter[zone] * scatter + second * self.second_deg[zone]
        roams = np.flatnonzero((rng.random(len(zone)) < self.conditions.roam_share) & (zone != self.cabin.road))
        targets[roams] = self.points[zone[roams], _choose(self.liking, zone[roams], rng)]
        return targets + self.shift[zone]

    def outside(self, route: Route, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Fixations on the road ahead and along the horizon: one heavy-tailed cloud. Their targets and zones."""
        count, bustle, conditions, cabin = len(route.time_s), route.bustle, self.conditions, self.cabin
        # Attention stays with one thing for a few fixations.
        thing = np.cumsum(rng.random(count) < 0.45)
        things = thing[-1] + 1
        tails = 30 / (1 + 40 * conditions.scan_share) + 3
        spread = 0.75 * rng.standard_t(tails, (things, 2))[thing] + 0.55 * rng.normal(size=(count, 2))
        offset = spread * conditions.road_spread_deg
        offset[:, 1] = np.maximum(offset[:, 1], -3.5 * conditions.road_spread_deg[1])  # the bonnet ends the view
        scans = rng.random(things)[thing] < conditions.scan_share * (1 - bustle) + 0.55 * bustle
        sweep_deg = log_uniform(4, 9, rng) * (1 + 3 * conditions.scan_share)
        aside = rng.laplace(cabin.side * rng.uniform(0, 4), sweep_deg, things)[thing] * (1 + 1.8 * bustle)
        aside = np.clip(aside, -85, 85)
        signs = (rng.exponential(0.25, things) * (rng.random(things) < rng.uniform(0.05, 0.4)))[thing] * np.minimum(
            np.abs(aside), 25
        )
        offset[:, 0] += scans * aside
        offset[:, 1] += scans * (signs * (1 + cabin.side * np.sign(aside) / 2) - rng.uniform(0, 0.07) * np.abs(aside))
        waits = (rng.random(things)[thing] < 0.5) & ~np.isnan(route.light_deg[:, 0])
        offset[waits] = route.light_deg[waits] * (cabin.side, 1) + rng.normal(0, 1.5, (waits.sum(), 2))
        targets = self.spot[cabin.road] + route.ahead_deg + offset

        low, high = cabin.zones[cabin.road].bounds_deg + np.array([[-1, -90], [1, 4]])
        straightened = self.spot[cabin.road] + offset
        on_road = ((low <= straightened) & (straightened <= high)).all(axis=1)
        on_road |= ((low <= targets) & (targets <= high)).all(axis=1)
        if not conditions.scan_share:  # with nothing to look at, people settle on "ahead" in more than one way
            second = rng.random(count // 8 + 1).repeat(8)[:count, None] < self.second_share[cabin.road] + 0.2
            targets += second * self.second_deg[cabin.road] * conditions.misplace_deg / 1.6
        return targets, np.where(on_road, cabin.road, self._glass_at(targets))

    def _glass_at(self, targets: np.ndarray) -> np.ndarray:
        """The windshield or window nearest to each target, whatever mirror is drawn in front of it."""
        cabin = self.cabin
        glass = [number for number, zone in enumerate(cabin.zones) if zone.is_outside and number != cabin.road]
        beyond = [np.abs(targets - np.clip(targets, *cabin.zones[number].bounds_deg)).sum(axis=1) for number in glass]
        return np.array([*glass, cabin.other])[np.argmin([*beyond, np.full(len(targets), 15)], axis=0)]


def _choose(weights: np.ndarray, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A column for each of these rows, in proportion to the row's weights."""
    passed = np.cumsum(weights, axis=1)
    return (passed[rows] < rng.random((len(rows), 1)) * passed[rows, -1:]).sum(axis=1)
