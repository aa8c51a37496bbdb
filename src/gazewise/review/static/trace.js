// Yaw and pitch in the seconds around the chosen moment, under a strip of the glances.

import { FAINT, INK, drawTimeAxis, freshPen, timeScale, tracePath, words } from "./pen.js";

const LEFT = 64, STRIP = 16, AXIS = 18, LEAST_RANGE_DEG = 20;
const GAP_S = 0.5;  // no line is drawn across a longer step
const AXES = [["right", "left"], ["up", "down"]];

// Gives the scale of time that it used.
export function drawTrace(canvas, view, moment, shown, span, playing) {
  const { pen, width, height } = freshPen(canvas), scale = timeScale(shown, LEFT, width - 14), bottom = height - AXIS;
  scale.fill(pen, span, "#fdeecb", 0, bottom, 2);
  drawTimeAxis(pen, scale, view.start_s, bottom);
  pen.textAlign = "left";
  for (const glance of view.glances) {
    const { colour } = view.zones.find((zone) => zone.name === glance.zone);
    scale.fill(pen, glance, `${colour}66`, 0, STRIP);
    const from = Math.max(LEFT, scale.xOf(glance.start_s)), room = Math.min(scale.right, scale.xOf(glance.end_s)) - from;
    pen.fillStyle = INK;
    if (room > 20 && room > pen.measureText(words(glance.zone)).width + 6) pen.fillText(words(glance.zone), from + 3, STRIP / 2 + 1);
  }
  const panel = (bottom - STRIP) / 2, gap_s = Math.max(GAP_S, 4 / scale.pixelsPerS);
  AXES.forEach(([more, less], axis) => {
    const values = moment.direction_deg.filter(Boolean).map((direction) => direction[axis]);
    const low = Math.min(...values), high = Math.max(...values), range = Math.max(high - low, LEAST_RANGE_DEG);
    const middle = STRIP + panel * (axis + 0.5), yOf = (deg) => middle - ((deg - (low + high) / 2) / range) * (panel - 12);
    const points = moment.time_s.flatMap((time, frame) => {
      const direction = moment.direction_deg[frame], point = direction && [scale.xOf(time), yOf(direction[axis])];
      return time - moment.time_s[frame - 1] > gap_s ? [null, point] : [point];
    });
    tracePath(pen, points);
    Object.assign(pen, { strokeStyle: INK, lineWidth: 1.3 }).stroke();
    Object.assign(pen, { fillStyle: FAINT, textAlign: "right", font: "11px system-ui, sans-serif" });
    for (const deg of values.length ? [(low + high + range) / 2, (low + high - range) / 2] : [])
      pen.fillText(`${Math.abs(deg).toFixed(0)}° ${deg < 0 ? less : more}`, LEFT - 6, yOf(deg));
  });
  if (playing !== null) scale.fill(pen, { start_s: playing, end_s: playing + 1e-4 }, INK, 0, bottom, 1.5);
  return scale;
}
