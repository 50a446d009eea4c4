"""The recorder behind ``calib record``. Only ``model.py`` imports torch."""

__all__: list[str] = []
