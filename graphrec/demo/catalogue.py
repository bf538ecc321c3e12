"""The synthetic city's neighbourhoods, kinds of place and names."""

from typing import NamedTuple

CENTRE = (47.05, 2.45)
"""Open country, far from any real city."""

NEIGHBOURHOODS = {  # kilometres east and north of the centre
    "Old Town": (0.0, 0.0),
    "Millrace": (-2.1, 0.9),
    "Lantern Hill": (0.7, 2.3),
    "Eastgate": (2.6, 0.4),
    "Tanners Quay": (1.2, -1.9),
    "Orchard End": (-1.7, -2.2),
    "College Fields": (-0.9, 3.9),
    "Foundry": (3.9, -2.0),
}

NAME_STARTS = (
    "Amber Blue Brass Copper Crooked Golden Green Hidden Little Lucky Merry Misty Old Painted "
    "Quiet Red Rusty Silver Sunny Velvet Wandering White Wild Willow"
)
NAME_ENDS = (
    "Acorn Anchor Badger Bell Bridge Clover Comet Compass Fern Finch Fox Harbour Heron Kettle "
    "Lantern Lark Maple Moon Otter Pebble Pepper Plum Sparrow Thistle Wheel"
)


class Kind(NamedTuple):
    category: str
    name: str
    """A pattern for the names of such places."""
    share: float
    """How many such places there are, relative to other kinds."""
    hours: tuple[float, ...]
    """When it is busiest."""
    weekend: float
    """How much busier it is at the weekend."""
    leads_to: str = ""
    """The category that people tend to go to next."""


_CAFE, _PUB, _PARK = "Food > Café", "Nightlife > Bar > Pub", "Outdoors > Park"
_COCKTAILS, _CLUB = "Nightlife > Bar > Cocktail Bar", "Nightlife > Music Club"

KINDS = (
    Kind(_CAFE, "Café {}", 10, (8.5, 15.5), 1.0, "Shops > Bookshop"),
    Kind("Food > Bakery", "{} Bakery", 5, (8,), 1.2, _PARK),
    Kind("Food > Restaurant > Italian", "Trattoria {}", 6, (12.5, 19.5), 1.1, _COCKTAILS),
    Kind("Food > Restaurant > Japanese", "{} Noodles", 5, (12.5, 19.5), 0.9, "Arts > Cinema"),
    Kind("Food > Restaurant > Mexican", "{} Cantina", 4, (13, 20), 1.1, _PUB),
    Kind("Food > Restaurant > Vegetarian", "{} Kitchen", 4, (12.5, 19), 0.9, _CAFE),
    Kind(_PUB, "The {}", 7, (19, 21.5), 1.4, _CLUB),
    Kind(_COCKTAILS, "{} Lounge", 4, (21.5,), 1.8, _CLUB),
    Kind(_CLUB, "Club {}", 3, (23.5,), 3.0),
    Kind("Arts > Museum", "{} Museum", 2, (11, 14.5), 2.5, _CAFE),
    Kind("Arts > Gallery", "{} Gallery", 3, (15,), 2.0, _COCKTAILS),
    Kind("Arts > Cinema", "{} Pictures", 2, (18, 20.5), 1.6, _PUB),
    Kind(_PARK, "{} Park", 5, (10.5, 16), 2.5, _CAFE),
    Kind("Sport > Gym", "{} Fitness", 4, (7, 18), 0.5, "Shops > Grocer"),
    Kind("Sport > Climbing Wall", "{} Boulders", 2, (18.5,), 1.0, _PUB),
    Kind("Shops > Bookshop", "{} Books", 3, (14, 17), 1.5, _CAFE),
    Kind("Shops > Grocer", "{} Grocer", 5, (17.5,), 0.8),
    Kind("Shops > Market", "{} Market", 2, (10,), 3.0, "Food > Bakery"),
    Kind("Health > Medical Clinic", "{} Clinic", 1.5, (10, 15), 0.1),
    Kind("Residence > Home (private)", "{} Cottage", 2.5, (19.5,), 1.3),
)
HOME = len(KINDS) - 1
