"""How fast the vehicle turns."""

from typing import Any

import numpy as np

STEERING_RATIO, WHEELBASE_M, USUAL_SPEED_MPS = 15, 2.7, 10  # of a usual car


def turning_dps(yaw_rate_dps: Any, steering_deg: Any, speed_mps: Any) -> Any:
    """The yaw rate of a log or of one frame: as it was measured, or else from the steering. Any may be None."""
    if steering_deg is None:
        return yaw_rate_dps
    speed_mps = USUAL_SPEED_MPS if speed_mps is None else np.where(np.isnan(speed_mps), USUAL_SPEED_MPS, speed_mps)[()]
    steered = steering_deg / STEERING_RATIO / WHEELBASE_M * speed_mps
    return steered if yaw_rate_dps is None else np.where(np.isnan(yaw_rate_dps), steered, yaw_rate_dps)[()]
