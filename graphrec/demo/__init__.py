"""A synthetic city to try graphrec on. No place or person in it is real."""

from graphrec.demo.city import City, generate_city
from graphrec.demo.details import ATTRIBUTES

__all__ = ["ATTRIBUTES", "City", "generate_city"]
