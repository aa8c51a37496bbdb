"""Random cabins: cars, vans and trucks, with the extras, divisions and omissions that users draw."""

from dataclasses import replace

import numpy as np

from gazewise.drive.cabin import MAX_ZONES, Cabin, Role, Zone
from gazewise.drive.vehicles import built_in_cabin

VEHICLES = {"sedan": 0.65, "suv": 0.2, "truck": 0.15}
EXTRAS = (
    Zone.box("hud", (-6, 6), (-9, -4), "driving", 0.05),
    Zone.box("screen", (16, 42), (-24, -9), "other", 0.06),
    Zone.box("phone_holder", (14, 23), (-16, -4)),
    Zone.box("phone_holder_left", (-30, -21), (-18, -6)),
    Zone.box("lap", (-14, 22), (-64, -38)),
    Zone.box("gear_lever", (30, 60), (-60, -38)),
    Zone.box("passenger", (70, 105), (-32, -8)),
    Zone.box("glovebox", (46, 66), (-36, -19)),
    Zone.box("passenger_screen", (45, 62), (-22, -12)),
    Zone.box("steering_wheel", (-16, 16), (-42, -27)),
    Zone.box("visor", (-16, 18), (20, 34)),
    Zone.box("door", (-75, -35), (-45, -21)),
    Zone.box("camera_mirror", (-36, -26), (-22, -13), "driving", 0.03),
)


def random_cabin(count: int, rng: np.random.Generator) -> tuple[Cabin, Cabin]:
    """A cabin as it is, and as a user drew it with `count` zones. The drawing may leave zones out."""
    usual = built_in_cabin(str(rng.choice(list(VEHICLES), p=list(VEHICLES.values())))).zones
    roughness = rng.choice([0, 0.4, 1], p=[0.3, 0.3, 0.4])
    stretch = np.exp(roughness * rng.normal(0, 0.1, 2))
    zones = [_varied(zone, stretch, roughness, rng) for zone in usual]
    extras = list(rng.permutation(len(EXTRAS)))
    wanted = min(count + (rng.random() < 0.1), MAX_ZONES)
    while len(zones) < wanted:
        if extras and rng.random() < 0.6:
            zones.append(_varied(EXTRAS[extras.pop()], stretch, 1, rng))
        else:
            areas = np.array([zone.area_deg2**0.5 * (zone.name != "road") for zone in zones])
            zones += _halves(zones.pop(rng.choice(len(zones), p=areas / areas.sum())))
    if rng.random() < 0.3:
        zones = [replace(zone, outline_deg=zone.outline_deg * (-1, 1)) for zone in zones]

    drawn = [zones[0], *(zones[1 + number] for number in rng.permutation(len(zones) - 1)[: count - 1])]
    if rng.random() < 0.1:  # names that mean nothing to us, with or without roles
        roles = rng.random() < 0.5
        drawn[1:] = [
            Zone.polygon(str(number), zone.outline_deg, zone.role if roles else None)
            for number, zone in enumerate(drawn[1:])
        ]
    return Cabin("real", tuple(zones)), Cabin("drawn", tuple(drawn))


def as_drawn(real: Cabin, drawn: Cabin) -> np.ndarray:
    """The drawn cabin's number for each of the real one's labels. A zone left out is what is drawn there, if any."""
    numbers = {id(zone.outline_deg): number for number, zone in enumerate(drawn.zones)}
    behind = drawn.zone_at(np.array([zone.centre_deg for zone in real.zones]))
    kept = [
        numbers.get(id(zone.outline_deg), drawn.other if zone.is_outside else there)
        for zone, there in zip(real.zones, behind, strict=True)
    ]
    return np.array([*kept, drawn.other, drawn.unknown])


def _varied(zone: Zone, stretch: np.ndarray, roughness: float, rng: np.random.Generator) -> Zone:
    centre, half = zone.centre_deg, np.diff(zone.bounds_deg, axis=0)[0] / 2
    moved = centre * stretch + roughness * rng.normal(0, (3.5, 2.5)) * (0.2 if zone.name in ("road", "hud") else 1)
    half = half * np.exp(roughness * rng.normal(0, 0.2, 2))
    if zone.name in ("windshield", "left_window", "right_window") and rng.random() < 0.25 * roughness:
        # Drawn around the part that people look through, and not around the whole glass.
        side = rng.uniform(25, 40) if zone.name == "windshield" else rng.uniform(0.8, 1) * centre[0]
        moved, half = np.array([side, rng.normal(0, 2)]), rng.uniform((7, 4), (14, 8))
    share = zone.share * np.exp(roughness * rng.normal(0, 0.2))
    return _between(moved - half, moved + half, zone.name, zone.role, share)


def _halves(zone: Zone) -> list[Zone]:
    low, high = zone.bounds_deg
    across = np.arange(2) == np.argmax((high - low) * (1, 1.4))
    corners = (low, np.where(across, zone.centre_deg, high)), (np.where(across, zone.centre_deg, low), high)
    return [_between(*pair, f"{zone.name}_{number}", zone.role, zone.share / 2) for number, pair in enumerate(corners)]


def _between(low: np.ndarray, high: np.ndarray, name: str, role: Role, share: float) -> Zone:
    return Zone.box(name, (low[0], high[0]), (low[1], high[1]), role, share)
