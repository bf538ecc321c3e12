// The events of a page of users, summed for each item, behavior and hour of the local clock.
// Every time window of a forecast is a run of these hours.
MATCH {{user}} WHERE {{on_page}}
CALL (user) {
  CALL (user) {
    {{rows}}
  }
  WITH *, coalesce({{clock}}, time) AS clock WHERE repeats > 0
  RETURN item, behavior, {{hour}} AS hour, sum(repeats) AS repeats, min(geohash) AS geohash
}
WITH * WHERE {{item_key}} IS NOT NULL
RETURN collect({{user_key}}), collect({{item_key}}), collect(coalesce(behavior, '')),
  collect(coalesce(hour, $no_hour)), collect(repeats), collect(coalesce(geohash, ''))
