from gazewise.drive.stored.models import read_model

__all__ = ["read_model"]
