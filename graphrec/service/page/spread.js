// Pins that would cover each other are moved apart, each to the nearest free spot.

const GAP = 25, STEP = 4, DIRECTIONS = 16;

/** For points in pixels, the spots to draw them at. `taken` are points to stay clear of. */
export function spread(points, taken = []) {
  const spots = [...taken];
  const isFree = (spot) => spots.every((other) => other.distanceTo(spot) >= GAP);
  const settled = points.map((point) => isFree(point) && spots.push(point));
  return points.map((point, at) => {
    if (settled[at]) return point;
    for (let turn = DIRECTIONS; ; turn++) {
      const angle = (2 * Math.PI * turn) / DIRECTIONS, radius = STEP * Math.floor(turn / DIRECTIONS);
      const spot = point.add([radius * Math.sin(angle), -radius * Math.cos(angle)]);
      if (isFree(spot)) return spots.push(spot), spot;
    }
  });
}
