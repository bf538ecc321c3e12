// Someone's first visit makes them a user. One who opted out and was forgotten still opts out.
UNWIND $keys AS key
MERGE {{user}}
  ON CREATE SET {{opt_out}} = CASE WHEN $opted_out THEN true END
