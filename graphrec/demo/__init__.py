"""A synthetic city to try graphrec on. No place or person in it is real."""

from graphrec.demo.city import City, generate_city

__all__ = ["City", "generate_city"]
