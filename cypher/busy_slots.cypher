// When a venue is busy: its check-ins in each time slot, and their share.
// :param poi => 'cafe-luna'
MATCH (:POI {id: $poi})<-[visit:CHECKED_IN]-(:User) WHERE visit.slot IS NOT NULL
WITH visit.slot AS slot, sum(coalesce(visit.count, 1)) AS checkins
WITH sum(checkins) AS total, collect({slot: slot, checkins: checkins}) AS slots
UNWIND slots AS busy
RETURN busy.slot AS slot, busy.checkins AS checkins, 1.0 * busy.checkins / total AS share
ORDER BY checkins DESC, slot
