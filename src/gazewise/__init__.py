"""Where drivers and pedestrians look, with no calibration and no labels."""

import lazy_loader

# __init__.pyi lists the public names. Each is imported on first use, which keeps `gazewise --help` quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
