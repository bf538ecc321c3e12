"""Who buys, or comes back, tomorrow. PyTorch is imported only once a model is trained or used."""

from graphrec.forecast.api import compare, forecast, require_cnn
from graphrec.forecast.settings import PRESETS, ForecastSettings

__all__ = ["PRESETS", "ForecastSettings", "compare", "forecast", "require_cnn"]
