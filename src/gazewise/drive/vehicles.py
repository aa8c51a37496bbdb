"""The built-in cabins, drawn from typical dimensions and not from any one vehicle."""

from gazewise.drive.cabin import USUAL_ZONES, Cabin, Zone

Span = tuple[float, float]

# Left-hand drive: each zone's span of yaw and of pitch, in degrees.
_LAYOUTS: dict[str, dict[str, tuple[Span, Span]]] = {
    "sedan": {
        "road": ((-12, 12), (-6, 6)),
        "windshield": ((-23, 52), (-8, 17)),
        "rear_mirror": ((26, 43), (7, 15)),
        "instruments": ((-11, 11), (-26, -14)),
        "center_stack": ((20, 42), (-35, -14)),
        "left_mirror": ((-48, -35), (-13, -4)),
        "left_window": ((-95, -33), (-15, 13)),
        "right_mirror": ((55, 64), (-10, -3)),
        "right_window": ((54, 95), (-11, 9)),
    },
    "suv": {
        "road": ((-12, 12), (-7, 6)),
        "windshield": ((-25, 51), (-10, 19)),
        "rear_mirror": ((25, 41), (9, 17)),
        "instruments": ((-11, 11), (-28, -16)),
        "center_stack": ((20, 43), (-36, -14)),
        "left_mirror": ((-51, -37), (-15, -5)),
        "left_window": ((-95, -35), (-18, 15)),
        "right_mirror": ((55, 64), (-11, -4)),
        "right_window": ((54, 95), (-13, 11)),
    },
    "truck": {
        "road": ((-12, 12), (-10, 4)),
        "windshield": ((-27, 58), (-17, 15)),
        "instruments": ((-14, 14), (-38, -24)),
        "center_stack": ((22, 48), (-40, -21)),
        "left_mirror": ((-54, -41), (-16, 8)),
        "left_window": ((-100, -38), (-26, 15)),
        "right_mirror": ((63, 70), (-9, 4)),
        "right_window": ((62, 95), (-16, 9)),
    },
}
CABIN_NAMES = tuple(name + side for name in _LAYOUTS for side in ("", "-rhd"))


def built_in_cabin(name: str) -> Cabin:
    """One of CABIN_NAMES. Those that end in -rhd are right-hand drive."""
    layout = _LAYOUTS[name.removesuffix("-rhd")]
    if not name.endswith("-rhd"):
        return Cabin(name, tuple(Zone.box(zone, *spans) for zone, spans in layout.items()))
    zones = []
    for zone in layout:
        (left, right), pitch = layout[_opposite(zone)]
        zones.append(Zone.box(zone, (-right, -left), pitch, *USUAL_ZONES[_opposite(zone)]))
    return Cabin(name, tuple(zones))


def _opposite(zone: str) -> str:
    side, _, part = zone.partition("_")
    return {"left": f"right_{part}", "right": f"left_{part}"}.get(side, zone)
