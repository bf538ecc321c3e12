"""Who buys, or comes back, tomorrow. PyTorch is imported only once a model is trained or used."""

from graphrec.forecast.api import compare, forecast
from graphrec.forecast.extra import require_cnn
from graphrec.forecast.settings import PRESETS, Settings

__all__ = ["PRESETS", "Settings", "compare", "forecast", "require_cnn"]
