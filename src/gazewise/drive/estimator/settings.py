"""All that differs between offline and live, besides that offline the follower sees the future."""

from typing import NamedTuple


class Settings(NamedTuple):
    most_cuts: int  # of one drive into clusters; pooling several steadies the names
    cut_ticks: int  # the cuts hold no more ticks than this in all: a long drive is steady with fewer
    recent_ticks: int  # a change of calibration must hold for about this long to count
    check_ticks: int  # between looks for such a change


OFFLINE = Settings(most_cuts=6, cut_ticks=12_000, recent_ticks=600, check_ticks=300)
LIVE = Settings(most_cuts=1, cut_ticks=0, recent_ticks=300, check_ticks=50)
