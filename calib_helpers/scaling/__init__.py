"""Calibrators that rescale a model's scores. Import them from ``calib_helpers``."""
