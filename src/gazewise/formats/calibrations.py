from gazewise.drive.stored.calibrations import read_calibration, write_calibration

__all__ = ["read_calibration", "write_calibration"]
