"""Smart Eye Pro's packets."""

import struct

from gazewise.core.errors import InputError

_PACKET, _SUB_PACKET = struct.Struct(">4sHH"), struct.Struct(">HH")
# A sub-packet's id, its layout, and its columns in a text log.
_FIELDS = {
    0x01: (">I", ["FrameNumber"]),
    0x03: (">Q", ["TimeStamp"]),
    0x05: (">d", ["FrameRate"]),
    0x09: (">Q", ["RealTimeClock"]),
    0x11: (">d", ["HeadPositionQ"]),
    0x16: (">d", ["HeadHeading"]),
    0x17: (">d", ["HeadPitch"]),
    0x19: (">d", ["HeadRotationQ"]),
    0x3F: (">I", ["Blink"]),
    0x50: (">d", ["EyelidOpening"]),
    0x51: (">d", ["EyelidOpeningQ"]),
}
for _kind, _vector, _heading in (
    ("", 0x21, 0x29),
    ("Filtered", 0x30, 0x36),
    ("Estimated", 0x81, 0x83),
    ("FilteredEstimated", 0x91, 0x93),
):
    _FIELDS[_vector] = (">3d", [f"{_kind}GazeDirection.{axis}" for axis in "xyz"])
    _FIELDS[_vector + 1] = (">d", [f"{_kind}GazeDirectionQ"])
    _FIELDS[_heading] = (">d", [f"{_kind}GazeHeading"])
    _FIELDS[_heading + 1] = (">d", [f"{_kind}GazePitch"])


def unpack_packet(packet: bytes) -> dict[str, float]:
    """The known fields of a Smart Eye Pro packet, by their names in a text log."""
    try:
        magic, kind, length = _PACKET.unpack_from(packet)
        if (magic, kind) != (b"SEPD", 4):
            raise InputError("this is not a Smart Eye Pro data packet")
        fields: dict[str, float] = {}
        start = _PACKET.size
        while start < len(packet):
            number, size = _SUB_PACKET.unpack_from(packet, start)
            start += _SUB_PACKET.size + size
            if number in _FIELDS:
                layout, names = _FIELDS[number]
                fields.update(zip(names, struct.unpack(layout, packet[start - size : start]), strict=True))
        if not start == len(packet) == _PACKET.size + length:
            raise struct.error
    except struct.error:
        raise InputError("the packet is cut short, or its lengths do not add up") from None
    return fields
