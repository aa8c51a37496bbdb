// The drive's gaze on the cabin, with the chosen moment marked.

import { FAINT, INK, MARK, freshPen, tracePath, within, words } from "./pen.js";

const MARGIN_DEG = 5;

export function drawCabin(canvas, view, moment, span, playing) {
  const { pen, width, height } = freshPen(canvas);
  const chosen = moment.direction_deg.filter((direction, frame) => direction && within(moment.time_s[frame], span));
  const extent = [...view.zones.flatMap((zone) => zone.outline ?? []), ...chosen];
  const [[left, right], [low, high]] = [0, 1].map((axis) => {
    const values = extent.map((direction) => direction[axis]);
    return [Math.min(...values) - MARGIN_DEG, Math.max(...values) + MARGIN_DEG];
  });
  const scale = Math.min(width / (right - left), height / (high - low));
  const place = ([yaw, pitch]) => [width / 2 + (yaw - (left + right) / 2) * scale, height / 2 - (pitch - (low + high) / 2) * scale];

  pen.globalAlpha = 0.3;
  view.cloud.direction_deg.forEach((direction, index) => {
    const [x, y] = place(direction);
    pen.fillStyle = view.zones[view.cloud.zone[index]].colour;
    pen.fillRect(x - 1, y - 1, 2, 2);
  });
  pen.globalAlpha = 1;
  const drawn = view.zones.filter((zone) => zone.outline);
  for (const zone of drawn) {
    tracePath(pen, zone.outline.map(place));
    pen.closePath();
    Object.assign(pen, { strokeStyle: zone.colour, lineWidth: zone.name === span.zone ? 3 : 1.2 }).stroke();
  }
  drawNames(pen, drawn, place);

  tracePath(pen, moment.direction_deg.map((direction) => direction && place(direction)));
  Object.assign(pen, { strokeStyle: "rgba(28, 36, 48, 0.25)", lineWidth: 1 }).stroke();
  const dot = (direction, radius) => {
    pen.beginPath();
    pen.arc(...place(direction), radius, 0, 2 * Math.PI);
    pen.fill();
    pen.stroke();
  };
  Object.assign(pen, { fillStyle: MARK, strokeStyle: INK, lineWidth: 0.8 });
  chosen.forEach((direction) => dot(direction, 3.5));
  const now = playing === null ? null : moment.direction_deg[moment.time_s.findLastIndex((time) => time <= playing)];
  Object.assign(pen, { fillStyle: "transparent", lineWidth: 2 });
  if (now) dot(now, 8);
  Object.assign(pen, { fillStyle: FAINT, textAlign: "left" });
  if (span.zone && moment.time_s.length && !chosen.length) pen.fillText("The tracker saw no direction at this moment.", 4, height - 8);
}

// Each in its zone's top left corner, or lower where another name is in the way.
function drawNames(pen, zones, place) {
  const taken = [];
  Object.assign(pen, { textAlign: "left", font: "11px system-ui, sans-serif", fillStyle: INK, strokeStyle: "#fff", lineWidth: 3 });
  for (const zone of zones) {
    const corners = zone.outline.map(place), name = words(zone.name), width = pen.measureText(name).width;
    const x = Math.min(...corners.map(([x]) => x)) + 3;
    let y = Math.min(...corners.map(([, y]) => y)) + 8;
    while (taken.some((other) => Math.abs(other.y - y) < 11 && x < other.x + other.width && other.x < x + width)) y += 2;
    taken.push({ x, y, width });
    pen.strokeText(name, x, y);
    pen.fillText(name, x, y);
  }
}
