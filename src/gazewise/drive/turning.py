"""How fast the vehicle turns."""

from typing import Any

import numpy as np

from gazewise.drive.estimator.frames import steered_dps


def turning_dps(yaw_rate_dps: Any, steering_deg: Any, speed_mps: Any) -> Any:
    """The yaw rate of a log or of one frame: as it was measured, or else from the steering. Any may be None."""
    if steering_deg is None:
        return yaw_rate_dps
    steered = steered_dps(steering_deg, np.nan if speed_mps is None else speed_mps)
    return steered if yaw_rate_dps is None else np.where(np.isnan(yaw_rate_dps), steered, yaw_rate_dps)[()]
