"""Small random graphs, written in two layouts, and counted by brute force from their plain data."""

import random
from collections import Counter
from dataclasses import dataclass, fields, is_dataclass
from datetime import UTC, date, datetime, timedelta, timezone
from itertools import pairwise, permutations
from zoneinfo import ZoneInfo

import h3
import numpy as np

from graphrec.db.mapping.schema import Schema
from graphrec.db.read.path_reader import PathReader
from graphrec.runtime.progress import Progress
from tests.db.stored import dump, rows

USERS = ["7", "007", "12", "alice", "é`\"\\u0022'", "99999999999999999999"]
PLACES = {  # position and time zone
    "1": (40.7500, -73.9900, "America/New_York"),
    "2": (40.7510, -73.9900, "America/New_York"),
    "01": (40.7540, -73.9910, "America/New_York"),
    "far": (40.9000, -73.9000, "America/New_York"),
    "tokyo": (35.6800, 139.7600, "Asia/Tokyo"),
    "nowhere": (None, None, None),
}
CATEGORIES = ["Food", "Food > Café", "Food > Bar", "Park"]
PARENTS = [("Food > Café", "Food"), ("Food > Bar", "Food")]
BRANDS = ["Acme", "Luna"]


@dataclass(frozen=True)
class Visit:
    user: str
    poi: str
    time: datetime | date | None
    count: int
    stars: int | None
    channel: str | None

    @property
    def liked(self):
        return self.stars is None or self.stars >= 3

    @property
    def slot(self):
        if not isinstance(clock := self.time, datetime):
            return None
        if clock.tzinfo and (zone := PLACES[self.poi][2]):
            clock = clock.astimezone(ZoneInfo(zone))
        part = ("night", "morning", "afternoon", "evening")[clock.hour // 6]
        return f"{'weekend' if clock.weekday() >= 5 else 'weekday'}_{part}"

    @property
    def instant(self):
        time = self.time
        if not isinstance(time, datetime):
            time = datetime(time.year, time.month, time.day)
        zone = ZoneInfo(PLACES[self.poi][2] or "UTC")
        return (time if time.tzinfo else time.replace(tzinfo=zone)).timestamp()


@dataclass(frozen=True)
class World:
    visits: list
    friends: list
    categories: list
    brands: list

    @classmethod
    def random(cls, seed):
        draw = random.Random(seed)
        visits = {}
        for _ in range(draw.randint(25, 45)):
            local = datetime(2024, 3, 8, 7) + timedelta(hours=5 * draw.randrange(10))
            zoned = local.replace(tzinfo=timezone(timedelta(hours=draw.choice([-4, 0, 9]))))
            time = draw.choice([local, local, local, zoned, zoned, local.date(), None])
            user, poi = draw.choice(USERS[:-1]), draw.choice([*PLACES])
            stars, channel = draw.choice([None, 5, 4, 3, 1]), draw.choice([None, "app", "a b"])
            visit = Visit(user, poi, time, draw.randint(1, 3), stars, channel)
            visits[user, poi, time and visit.instant] = visit
        pairs = [(one, other) for one, other in permutations(USERS, 2) if one < other]
        categories = [(poi, draw.choice(CATEGORIES)) for poi in [*PLACES, "1"]]
        categories = sorted({*categories, *zip(PLACES, CATEGORIES, strict=False)})
        brands = [(poi, draw.choice(BRANDS)) for poi in PLACES]
        return cls([*visits.values()], draw.sample(pairs, 5), categories, brands)

    def edges(self, name):
        """Each link as (source, target, attributes). A count of three is three links."""
        liked = [visit for visit in self.visits if visit.liked for _ in range(visit.count)]
        located = {poi: place[:2] for poi, place in PLACES.items() if place[2]}
        if name == "visit":
            return [(it.user, it.poi, {"slot": it.slot, "channel": it.channel}) for it in liked]
        pairs = {
            "friend": self.friends + [pair[::-1] for pair in self.friends],
            "category": self.categories,
            "subcategory": PARENTS,
            "brand": self.brands,
            "active": [(it.user, it.slot) for it in liked if it.slot],
            "busy": [(it.poi, it.slot) for it in liked if it.slot],
            "area": [(poi, h3.latlng_to_cell(*at, 8)) for poi, at in located.items()],
            "near": [
                (one, other)
                for one, other in permutations(located, 2)
                if h3.great_circle_distance(located[one], located[other]) <= 0.5
            ],
            "next": [pair for user in USERS for pair in self._steps(user)],
        }
        return [(*pair, {}) for pair in pairs[name]]

    def instances(self, path):
        """Walk every instance, one at a time. Counts by (source, target, variables' values)."""
        edges = [
            [edge if step.forward else (edge[1], edge[0], edge[2]) for edge in self.edges(name)]
            for step in path.steps
            for name in [step.relation.name]
        ]
        found = Counter()

        def walk(index, start, here, chosen):
            if index == len(edges):
                found[start, here, tuple(chosen.items())] += 1
                return
            for source, target, attributes in edges[index]:
                now = dict(chosen)
                if source == here and all(
                    (value := attributes[term.attribute]) is not None
                    and (not term.values or value in term.values)
                    and (not term.variable or now.setdefault(term.variable, value) == value)
                    for term in path.steps[index].constraints
                ):
                    walk(index + 1, start, target, now)

        for start in {source for source, _, _ in edges[0]}:
            walk(0, start, start, {})
        return found

    def counts(self, path):
        totals = Counter()
        for (source, target, _), instances in self.instances(path).items():
            totals[source, target] += instances
        return dict(totals)

    def peers(self, path, node):
        counts = Counter(self.counts(path))
        scores = [
            (peer, 2 * shared / (counts[node, node] + counts[peer, peer]))
            for (source, peer), shared in counts.items()
            if source == node != peer and counts[node, node] + counts[peer, peer]
        ]
        return sorted(scores, key=lambda pair: (-pair[1], pair[0]))

    def _steps(self, user):
        timed = [visit for visit in self.visits if visit.user == user and visit.time]
        sharing = Counter(visit.instant for visit in timed)
        for pair in pairwise(sorted(timed, key=lambda visit: visit.instant)):
            if all(visit.liked and sharing[visit.instant] == 1 for visit in pair):
                yield pair[0].poi, pair[1].poi


OWN_LAYOUT = """
[[visits]]
type = "CHECKED_IN"
time = "at"
count = "count"
rating = "stars"
attributes = { channel = "channel" }
[nodes.Brand]
label = "Brand"
[relations.brand]
source = "P"
target = "Brand"
type = "OF_BRAND"
"""

THEIR_LAYOUT = r"""
[user]
label = "Client fidèle"
id = "client no"
[poi]
label = 'Lieu`) DETACH DELETE (n \u0060'
id = "ref`"
name = "enseigne"
location = ["lat°", "lon°"]
[[visits]]
type = "ÉCRIT PAR"
direction = "in"
through = { label = "Avis", type = "PORTE $SUR" }
time = "date {{x}}"
rating = "étoiles"
attributes = { channel = "canal" }
[friends]
type = "CONNAÎT"
[categories]
property = "rubriques"
separator = ";"
[nodes.Brand]
label = "Marque"
id = "nom"
[relations.brand]
source = "P"
target = "Marque"
type = "POSSÈDE"
direction = "in"
"""


def write_own(runner, world):
    """Relationships with counts, text ids, points and temporal values, under constraints."""
    for label in ("User", "POI"):
        runner.write(
            f"CREATE CONSTRAINT graphrec_key_test_{label} IF NOT EXISTS "
            f"FOR (n:{label}) REQUIRE n.id IS UNIQUE"
        )
    runner.write(
        """
        FOREACH (id IN $users | CREATE (:User {id: id}))
        FOREACH (it IN $places | CREATE (:POI {id: it[0], name: 'At ' + it[0],
          location: point({latitude: it[1], longitude: it[2]})}))
        FOREACH (it IN $visits | MERGE (u:User {id: it.user}) MERGE (p:POI {id: it.poi})
          CREATE (u)-[:CHECKED_IN {at: it.time, count: it.count, stars: it.stars,
                                   channel: it.channel}]->(p))
        FOREACH (it IN $friends | MERGE (a:User {id: it[0]}) MERGE (b:User {id: it[1]})
          CREATE (a)-[:FRIEND]->(b))
        FOREACH (it IN $categories | MERGE (p:POI {id: it[0]}) MERGE (c:Category {name: it[1]})
          CREATE (p)-[:IN_CATEGORY]->(c))
        FOREACH (it IN $parents | MERGE (a:Category {name: it[0]}) MERGE (b:Category {name: it[1]})
          CREATE (a)-[:SUBCATEGORY_OF]->(b))
        FOREACH (it IN $brands | MERGE (p:POI {id: it[0]}) MERGE (b:Brand {id: it[1]})
          CREATE (p)-[:OF_BRAND]->(b))
        """,
        users=USERS,
        places=[[poi, *place] for poi, place in PLACES.items()],
        parents=PARENTS,
        **vars(world) | {"visits": [vars(visit) for visit in world.visits]},
    )
    return PathReader(runner, Schema.parse(OWN_LAYOUT), None)


def write_theirs(runner, world):
    """Review nodes, odd names, integer ids, times as text or numbers, and no index."""
    user = "`Client fidèle` {`client no`: %s}"
    place = r"`Lieu``) DETACH DELETE (n \u005Cu0060` {`ref```: %s}"
    runner.write(
        f"""
        FOREACH (id IN $users | CREATE (:{user % "id"}))
        FOREACH (it IN $places | CREATE (p:{place % "it[0]"})
          SET p.enseigne = 'At ' + it[0], p.`lat°` = it[1], p.`lon°` = it[2], p.rubriques = it[3])
        FOREACH (it IN $visits | MERGE (u:{user % "it[0]"}) MERGE (p:{place % "it[1]"})
          CREATE (u)<-[:`ÉCRIT PAR`]-(:Avis {{`date {{{{x}}}}`: it[2], étoiles: it[3],
            canal: it[4]}})-[:`PORTE $SUR`]->(p))
        FOREACH (it IN $friends | MERGE (a:{user % "it[0]"}) MERGE (b:{user % "it[1]"})
          CREATE (a)-[:CONNAÎT]->(b), (b)-[:CONNAÎT]->(a))
        FOREACH (it IN $brands | MERGE (p:{place % "it[0]"}) MERGE (b:Marque {{nom: it[1]}})
          CREATE (b)-[:POSSÈDE]->(p))
        """,
        users=[_stored(id) for id in reversed(USERS)],
        places=[
            [_stored(poi), lat, lon, "; ".join(name for at, name in world.categories if at == poi)]
            for poi, (lat, lon, _) in reversed(PLACES.items())
        ],
        visits=[
            [_stored(it.user), _stored(it.poi), _written(it, copy), it.stars, it.channel]
            for it in reversed(world.visits)
            for copy in range(it.count)
        ],
        friends=[[*map(_stored, pair)] for pair in world.friends],
        brands=[[_stored(poi), brand] for poi, brand in world.brands],
    )
    return PathReader(runner, Schema.parse(THEIR_LAYOUT), None)


LAYOUTS = {"own": write_own, "theirs": write_theirs}


def _stored(id):
    return int(id) if id in ("1", "2", "7", "12") else id


def _written(visit, copy):
    """The same time, spelt another way in each copy of a visit."""
    time = visit.time
    if not isinstance(time, datetime):
        return time and time.isoformat()
    if time.tzinfo and PLACES[visit.poi][2]:
        seconds = int(time.timestamp())
        return (seconds, seconds * 1000, time.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"))[copy]
    return (time.isoformat(), time.isoformat(" "), time.isoformat(timespec="milliseconds"))[copy]


class Notes(Progress):
    def __init__(self):
        self.notes = []

    def note(self, message):
        self.notes.append(message)


def assert_same(one, other, where="snapshot"):
    """Equal all the way down, for dataclasses of arrays."""
    if is_dataclass(one):
        one, other = (
            {it.name: getattr(side, it.name) for it in fields(side)} for side in (one, other)
        )
    if isinstance(one, dict):
        assert one.keys() == other.keys(), where
        for name in one:
            assert_same(one[name], other[name], f"{where}.{name}")
    elif isinstance(one, np.ndarray):
        np.testing.assert_array_equal(one, other, where, strict=True)
    else:
        assert one == other, where


def everything(runner):
    """Every node, relationship and index. A constraint has an index too."""
    return dump(runner), rows(runner, "SHOW INDEXES YIELD name")
