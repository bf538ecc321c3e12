// An expression: a time as it was given, by its `TimeKind`. Integers travel faster than temporals.
CASE $kind[row]
  WHEN 1 THEN date('1970-01-01') + duration({days: $seconds[row] / 86400})
  WHEN 2 THEN localdatetime({datetime: datetime.fromepoch($seconds[row], 0)})
  WHEN 3 THEN datetime({epochSeconds: $seconds[row], timezone: $zone[row]})
END
