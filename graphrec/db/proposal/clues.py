"""What names suggest. They only support what a graph's shape and values say."""

import re
from collections.abc import Iterable

# Each of these is a pattern for one whole word of a name.
USERS = (
    "users?|customers?|persons?|people|members?|clients?|guests?|accounts?|visitors?|patrons?|"
    "consumers?|diners?|buyers?|shoppers?|readers?|listeners?|viewers?|reviewers?|students?"
)
PLAIN_PLACES = "pois?|places?|locations?|spots?|business(es)?"
PLACES = (
    f"{PLAIN_PLACES}|venues?|restaurants?|shops?|stores?|merchants?|hotels?|attractions?|cafes?|"
    "bars?|listings?"
)
ITEMS = (
    f"{PLACES}|items?|products?|movies?|films?|books?|songs?|tracks?|albums?|artists?|games?|"
    "articles?|videos?|courses?|recipes?"
)
VERBS = {
    r"visit\w*|check(ed|s|ins?)?|went|dined|ate|stay\w*|attend\w*": "visited",
    r"bought|buys?|purchas\w+|paid|transactions?": "bought",
    r"order\w*": "ordered",
    r"book(ed|s|ings?)|reserv\w+": "booked",
    "watch(ed|es)?": "watched",
    r"listen\w*": "listened to",
    "play(ed|s)?": "played",
    "reads?": "read",
    r"borrow\w*|loans?": "borrowed",
    r"review\w*": "reviewed",
    "rat(ed|es|ings?)": "rated",
}
VISITS = "|".join(VERBS)
SAVES = (
    r"sav(e|ed|es)|bookmark\w*|wish\w*|wants?|wanted|favou?rit\w+|fav(e|ed|s)?|starred|pin(ned|s)?|"
    r"cart|watchlist\w*|shortlist\w*|interested|lik(e|ed|es)|follow\w*"
)
DISMISSALS = r"dismiss\w*|hid(e|es|den)?|dislik\w+|block\w*|mut(e|ed|es)|reject\w*|not|never"
NOT_VISITS = (
    r"report\w*|cancel\w*|refund\w*|returned|own\w*|manag\w+|works?|lives?|recommend\w*|similar|"
    r"view(ed|s)?|click\w*|shown|search\w*|impressions?"
)
FRIENDS = r"friend\w*|knows|buddy|buddies|connected"
NOT_FRIENDS = r"follow\w*|request\w*|invit\w+|pending|sent|suggest\w*|may|was|ex|former"
FOLLOWS = r"follow\w*|subscrib\w+|fans?|trusts?"
BLOCKS = r"block\w*|mut(e|ed|es)|ban(ned|s)?|ignor\w+"
MAIN_CATEGORIES = r"(sub)?[ck]at[eé]gor\w+"
CATEGORIES = rf"{MAIN_CATEGORIES}|cuisines?|genres?|types?|kinds?|rubri\w+"
TAGS = "tags?|topics?"
IDS = r"\w*id|key|code|number|no|ref|slug|handle|username"
NAMES = "name|title"
TIMES = r"time\w*|date\w*|at|on|ts|when|created|epoch|day"
LATER_TIMES = (
    r"updated|modified|edited|imported|loaded|synced|deleted|expir\w+|cancel\w*|refund\w*|"
    r"ship\w*|required|due|ends?|ended|out"
)
EARLIER_TIMES = "created|made|booked|reserved|requested"
RATINGS = "stars?|ratings?|score"
AMOUNTS = r"size|guests?|party|people|seats?|covers|nights?|price|amount|cost|duration|year|age"
COUNTS = (
    "counts?|visits?|times|checkins?|n|num|number|of|freq(uency)?|plays?|listens?|views?|weight|"
    "purchases?|orders?"
)
STATUSES = "status|state|role|type|kind"
TALLIES = (
    r"counts?|stars?|ratings?|reviews?|votes?|likes|popular\w*|visits|checkins|sold|stock|orders?"
)
CONTACTS = (
    r"name|address|street|phone|fax|mobile|e?mail|url|website|image|photo|picture|avatar|"
    r"password|hash|token|secret|ip|index|lat|latitude|lon|lng|longitude"
)
INTIMATE = (
    r"religio\w+|faith|ethnic\w*|race|gender|sex\w*|orientation|politic\w+|health|disab\w+|"
    r"diagnos\w+|pregnan\w+|marital|income|salary|weight|height|smok\w+|drink\w*|dob|birthday|"
    r"birthdate|zip\w*|post(al|code)"
)

# Each of these is a pattern for a whole `phrase`.
OPT_OUTS = re.compile(r"opt(ed)? ?out|unsubscribed|do not|no (marketing|contact|recommend)")
CONSENTS = re.compile(r"opt(ed)? ?in|consent")
DOWNWARD = re.compile(
    r"(has|contains|includes)(?! (parent|super|broader)).*|(is )?parent( \w+)? of"
)


def words(name: str) -> list[str]:
    """`checkedInAt` and `CHECKED_IN_AT` are the same three words."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def says(name: str, clue: str) -> bool:
    return any(re.fullmatch(clue, word) for word in words(name))


def phrase(name: str) -> str:
    return " ".join(words(name))


def saying(names: Iterable[str], clue: str) -> list[str]:
    """The names with such a word, the shortest first."""
    return sorted((name for name in names if says(name, clue)), key=lambda name: len(words(name)))
