import numpy as np
import pytest

from gazewise.core.errors import InputError
from gazewise.formats.cabins import read_cabin

CABIN = """\ufeff
eye_m = [0.4, 1.2, 0]
[zones.Road]
yaw_deg = [10, -10]
pitch_deg = [-5, 5.5]
[zones."Left Mirror"]
polygon_deg = [[-50, -10], [-30, -10], [-50, 10]]
[zones.tablet]
corners_m = [[0.9, 0.7, 1], [1.4, 0.7, 1], [1.4, 1.2, 1], [0.9, 1.2, 1]]
role = "driving"
share = 0.2
"""


def read(tmp_path, text):
    (tmp_path / "van.toml").write_text(text, encoding="utf-8")
    return read_cabin(tmp_path / "van.toml")


def test_boxes_polygons_and_panels(tmp_path):
    cabin = read(tmp_path, CABIN)
    assert cabin.name == "van"
    assert [(zone.name, zone.role, zone.share) for zone in cabin.zones] == [
        ("road", "road", 0.65),
        ("left_mirror", "driving", 0.04),
        ("tablet", "driving", 0.2),
    ]
    # The panel spans atan(0.5) to atan(1) of yaw, and at its near edge falls to atan(0.5 / hypot(0.5, 1)).
    np.testing.assert_allclose(cabin.zones[2].bounds_deg, [[26.565, -24.095], [45, 0]], atol=1e-3)
    assert cabin.zone_at(np.array([[0, 5.2], [-45, -5], [-33, 5], [35, -10]])).tolist() == [0, 1, cabin.other, 2]


def test_built_in_names():
    left, right = read_cabin("SUV"), read_cabin("suv_rhd")
    assert left.zones[4].centre_deg[0] == -right.zones[4].centre_deg[0] > 0
    assert read_cabin(left) is left
    with pytest.raises(InputError, match=r"saloon: .*sedan, sedan-rhd"):
        read_cabin("saloon")


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        ("Road", "ahead", "no zone named 'road'"),
        ("share", "shares", "zones.tablet.shares: there is no such setting"),
        ("0.2", "20", "zones.tablet.share"),
        ('"driving"', '"mirror"', "zones.tablet.role"),
        ("5.5]", "5,5]", "zones.Road.pitch_deg"),
        ("5.5]", "nan]", "zones.Road.pitch_deg"),
        ("pitch_deg = [-5, 5.5]", "", "zones.Road: give one shape"),
        ("[10, -10]", "[10, 10]", "no area"),
        ("[10, -10]", "[80, 100]", "straight ahead"),
        ("[-50, 10]]", "[-50, 10], [-30, 12]]", "edges of zone 'left_mirror' cross"),
        ("eye_m = [0.4, 1.2, 0]", "", "needs eye_m"),
        ("[0.4, 1.2, 0]", "[400, 1200, 0]", "eye_m"),
        ("[0.4, 1.2, 0]", "[1.1, 1.2, 2]", "behind"),
        ("eye_m =", "version = 2\neye_m =", "version"),
        ("tablet", "road", "names must differ"),
        ("role =", "role:", "not valid TOML.*line 10"),
    ],
)
def test_faults_name_their_cause(tmp_path, right, wrong, cause):
    with pytest.raises(InputError, match=f"van.toml: .*{cause}"):
        read(tmp_path, CABIN.replace(right, wrong))


def test_radians(tmp_path):
    with pytest.raises(InputError, match="radians"):
        read(tmp_path, "zones.road = { yaw_deg = [-0.2, 0.2], pitch_deg = [-0.1, 0.1] }")


def test_a_cabin_extends_a_built_in_one(tmp_path):
    path = tmp_path / "van.toml"
    text = 'extends = "suv"\nwithout = ["Rear mirror"]\n[zones.instruments]\nrole = "other"\n[zones.tablet]\n'
    path.write_text(text + "yaw_deg = [0, 9]\npitch_deg = [-50, -40]\n")
    ours, suv = ({zone.name: zone for zone in read_cabin(source).zones} for source in (path, "suv"))
    assert list(ours) == [*(name for name in suv if name != "rear_mirror"), "tablet"]
    assert ours["instruments"].role == "other"
    assert (ours["instruments"].outline_deg == suv["instruments"].outline_deg).all()
    for fault, cause in ((text, "tablet: give one shape"), (text.replace("Rear", "Back"), "'Back mirror' is no zone")):
        path.write_text(fault)
        with pytest.raises(InputError, match=cause):
            read_cabin(path)
