"""Every threshold of this package, for summaries and reports."""

from gazewise.glances import detect, eyes, measures, motion, nhtsa

THRESHOLDS = {
    "shortest_glance_s": detect.SHORTEST_GLANCE_S,
    "longest_blink_s": detect.LONGEST_BLINK_S,
    "long_glance_s": measures.LONG_GLANCE_S,
    "road_centre_radius_deg": measures.ROAD_CENTRE_RADIUS_DEG,
    "moving_speed_kmh": motion.MOVING_KMH,
    "shortest_stop_s": motion.SHORTEST_STOP_S,
    "stale_speed_s": motion.STALE_SPEED_S,
    "shut_openness": eyes.SHUT_OPENNESS,
    "longest_shut_blink_s": eyes.LONGEST_SHUT_BLINK_S,
    "nhtsa_long_glances_pct": nhtsa.LONG_GLANCES_PCT,
    "nhtsa_mean_glance_s": nhtsa.MEAN_GLANCE_S,
    "nhtsa_total_off_road_s": nhtsa.TOTAL_OFF_ROAD_S,
    "nhtsa_most_unknown_pct": nhtsa.MOST_UNKNOWN_PCT,
    "nhtsa_most_lost_pct": nhtsa.MOST_LOST_PCT,
    "nhtsa_participants": nhtsa.PARTICIPANTS,
    "nhtsa_must_meet": nhtsa.MUST_MEET,
}
