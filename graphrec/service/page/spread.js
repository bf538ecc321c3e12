// Pins that would cover each other are moved apart, each to the nearest free spot.

const GAP = 25, STEP = 4, DIRECTIONS = 16, FARTHEST = 120, MOST_MOVED = 100;

/** For points in pixels, the spots to draw them at: clear of `taken`, and not moved out of sight. */
export function spread(points, taken, isInSight) {
  const spots = [...taken];
  const isFree = (spot) => spots.every((other) => other.distanceTo(spot) >= GAP);
  const settled = points.map((point, at) => at >= MOST_MOVED || (isFree(point) && spots.push(point)));
  return points.map((point, at) => {
    if (settled[at]) return point;
    for (let turn = DIRECTIONS; turn < (DIRECTIONS * FARTHEST) / STEP; turn++) {
      const angle = (2 * Math.PI * turn) / DIRECTIONS, radius = STEP * Math.floor(turn / DIRECTIONS);
      const spot = point.add([radius * Math.sin(angle), -radius * Math.cos(angle)]);
      if (isFree(spot) && (isInSight(spot) || !isInSight(point))) {
        spots.push(spot);
        return spot;
      }
    }
    return point;
  });
}
