"""A booking app's graph, with all that it gathers over the years, and the same graph cleaned."""

import random
from datetime import datetime, timedelta

MEMBERS, STAFF, GONE = range(60), range(60, 68), range(68, 72)
VENUES, DELETED, FAKE = range(40), range(40, 44), 39
CUISINES = ["Thai Restaurant", "Pizza Place", "Coffee Shop", "Bakery"]
START = datetime(2024, 1, 1)

WRITE = """
FOREACH (it IN $members | CREATE (m:Member) SET m = it)
FOREACH (it IN $venues | CREATE (v:Venue) SET v = it.own
  MERGE (c:Cuisine {name: it.cuisine}) CREATE (v)-[:SERVES]->(c)
  MERGE (k:Chain {name: it.chain}) CREATE (v)-[:PART_OF]->(k))
FOREACH (it IN $bookings | MERGE (m:Member {id: it.member}) MERGE (v:Venue {id: it.venue})
  CREATE (m)-[:MADE]->(b:Booking)-[:AT]->(v) SET b = it.own)
"""


def write_app(runner, clean):
    draw = random.Random(0)

    def moment():
        return START + timedelta(hours=draw.randrange(24 * 200))

    def booking(member, venue, status="completed", time=None):
        time = time or moment()
        own = {"status": status, "starts_at": time, "created_at": START, "party": 1 + venue % 6}
        return {"member": member, "venue": venue, "own": own}

    def liked(member):
        return draw.choice(VENUES[member % 4 :: 4] if draw.random() < 0.8 else VENUES)

    members = [_member(number) for number in (*MEMBERS, *STAFF, *GONE)]
    venues = [_venue(number) for number in (*VENUES, *DELETED)]
    bookings = [booking(member, liked(member)) for member in MEMBERS for _ in range(10)]
    noise = [
        *(booking(member, FAKE) for member in (*STAFF, *GONE) for _ in range(5)),
        *(booking(member, liked(member)) for member in (*STAFF, *GONE) for _ in range(5)),
        *(booking(member, draw.choice(DELETED)) for member in MEMBERS),
        *(booking(it, FAKE, draw.choice(["cancelled", "no_show"])) for it in MEMBERS),
        *(booking(it, FAKE, "confirmed", datetime(2099, 1, 1, 20)) for it in MEMBERS[::2]),
    ]
    mutual = [(one, other) for one in MEMBERS for other in MEMBERS[one + 4 : one + 13 : 4]]
    blocks = [pair[::-1] for pair in mutual[::9]]
    links = {
        "SAVED": [(member, liked(member), moment()) for member in MEMBERS],
        "DISMISSED": [(member, liked(member), moment()) for member in MEMBERS],
    }
    social = {"BLOCKED": blocks}
    if clean:
        members, venues = members[: len(MEMBERS)], venues[: len(VENUES)]
        social["FRIEND"] = [pair for pair in mutual if pair[::-1] not in blocks]
    else:
        bookings += noise
        links["SAVED"] += [(member, DELETED[0], moment()) for member in MEMBERS[::3]]
        mutual += [(member, STAFF[0]) for member in MEMBERS]
        one_way = [(member, 1) for member in MEMBERS[2::4]]
        social["FOLLOWS"] = mutual + [pair[::-1] for pair in mutual] + one_way
    runner.write(WRITE, members=members, venues=venues, bookings=bookings)
    for label, tables in (("Venue", links), ("Member", social)):
        for name, rows in tables.items():
            runner.write(
                f"UNWIND $rows AS it MATCH (a:Member {{id: it[0]}}) MATCH (b:{label} {{id: it[1]}})"
                f"CREATE (a)-[:{name} {{at: it[2]}}]->(b)",
                rows=rows,
            )
    return links


def _member(number):
    return {
        "id": number,
        "email": f"{number}@example.org",
        "role": ("staff", "test")[number % 2] if number in STAFF else "member",
        "deleted_at": START if number in GONE else None,
        "age_band": "secret" if number in STAFF else ("18-29", "30-49", "50+")[number % 3],
        "religion": ("none", "other")[number % 2],
    }


def _venue(number):
    own = {
        "id": number,
        "name": f"Venue {number}",
        "lat": 40.7 + number % 7 / 300,
        "lng": -74 + number % 5 / 300,
        "price": 1 + number % 3,
        "sponsored": True if number == 5 else None,
        "review_count": number,
        "opening_times": "Mo-Sa 09:00-22:00",
        "status": "closed" if number == 7 else "open",
        "deleted_at": START if number in DELETED else None,
    }
    return {"own": own, "cuisine": CUISINES[number % 4], "chain": f"Chain {number % 9}"}
