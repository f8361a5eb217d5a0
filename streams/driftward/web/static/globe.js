// Clinics on a turning globe, in orthographic projection. Land is a lattice of dots.

const RADIANS = Math.PI / 180;
const TURN_PER_SECOND = 5 * RADIANS;
const KEYS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
// The shapes of the badges in the table.
const SHAPES = {
  good: "M-5 0a5 5 0 1 0 10 0a5 5 0 1 0-10 0z",
  info: "M-4.5-4.5h9v9h-9z",
  warning: "M0-7L7 5H-7z",
  critical: "M0-7L7 0 0 7-7 0z",
  muted: "M-5-2h10v4h-10z",
};

const canvas = document.querySelector(".globe canvas");
const button = document.querySelector(".globe button");
const pen = canvas.getContext("2d");
const land = await loadLand();
let places = readPlaces();
let turning = !matchMedia("(prefers-reduced-motion: reduce)").matches;
let drag = null;
let marks = [];
const view = facing(places);

function unitVector(latitude, longitude) {
  const [north, east] = [latitude * RADIANS, longitude * RADIANS];
  return [Math.cos(north) * Math.sin(east), Math.sin(north), Math.cos(north) * Math.cos(east)];
}

async function loadLand() {
  const { rows } = await (await fetch("/static/land.json")).json();
  return rows.flatMap((row, down) => {
    const latitude = 90 - (180 * (down + 0.5)) / rows.length;
    const longitude = (across) => (360 * (across + 0.5)) / row.length - 180;
    return [...row].flatMap((cell, at) => (cell === "#" ? [unitVector(latitude, longitude(at))] : []));
  });
}

function readPlaces() {
  return [...document.querySelectorAll("#places li")].map(({ dataset, textContent }) => ({
    ...dataset,
    name: textContent,
    point: unitVector(dataset.latitude, dataset.longitude),
  }));
}

function facing(places) {
  const [x, y, z] = [0, 1, 2].map((axis) => places.reduce((sum, p) => sum + p.point[axis], 0));
  return { east: Math.atan2(x, z), north: 0.7 * Math.atan2(y, Math.hypot(x, z)) };
}

/** From a point on the sphere to pixels from the centre, and how squarely it faces us. */
function projection(radius) {
  const [sinE, cosE] = [Math.sin(view.east), Math.cos(view.east)];
  const [sinN, cosN] = [Math.sin(view.north), Math.cos(view.north)];
  return ([x, y, z]) => {
    const near = x * sinE + z * cosE;
    return [radius * (x * cosE - z * sinE), radius * (near * sinN - y * cosN), y * sinN + near * cosN];
  };
}

// A canvas cannot resolve light-dark() by itself, but an element's colour can.
function colour(name) {
  canvas.style.color = `var(--${name})`;
  return getComputedStyle(canvas).color;
}

function disc(x, y, radius) {
  pen.moveTo(x + radius, y);
  pen.arc(x, y, radius, 0, 2 * Math.PI);
}

function draw() {
  const { clientWidth: width, clientHeight: height } = canvas;
  const radius = Math.min(width, height) / 2 - 4;
  const project = projection(radius);
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, canvas.width / 2, canvas.height / 2);
  pen.fillStyle = colour("wash");
  disc(0, 0, radius);
  pen.fill();
  pen.beginPath();
  for (const [x, y, front] of land.map(project)) {
    if (front > 0) disc(x, y, radius * (0.003 + 0.006 * front));
  }
  pen.fillStyle = colour("edge");
  pen.fill();
  marks = places.map((place) => ({ ...place, at: project(place.point) })).filter((m) => m.at[2] > 0);
  drawMarks();
  drawNames();
}

function drawMarks() {
  const colours = Object.fromEntries(Object.keys(SHAPES).map((tone) => [tone, colour(tone)]));
  Object.assign(pen, { strokeStyle: colour("wash"), lineJoin: "round", lineWidth: 4 });
  for (const { tone, at: [x, y] } of marks) {
    const shape = new Path2D();
    shape.addPath(new Path2D(SHAPES[tone]), { e: x, f: y });
    pen.stroke(shape);
    pen.fillStyle = colours[tone];
    pen.fill(shape);
  }
}

/** Each name goes to the right of its mark, or else to the left, or else is left out. */
function drawNames() {
  Object.assign(pen, { fillStyle: colour("ink"), font: "600 12px system-ui, sans-serif" });
  const taken = marks.map(({ at: [x, y] }) => [x - 7, x + 7, y]);
  for (const { name, at: [x, y] } of marks) {
    const width = Math.min(pen.measureText(name).width, 140);
    const fits = (left) =>
      Math.max(-left, left + width) < canvas.clientWidth / 2 &&
      taken.every(([from, to, level]) => left > to || left + width < from || Math.abs(y - level) > 13);
    const left = [x + 11, x - 11 - width].find(fits);
    if (left === undefined) continue;
    taken.push([left, left + width, y]);
    pen.strokeText(name, left, y + 4, width);
    pen.fillText(name, left, y + 4, width);
  }
}

function turn(right, down) {
  view.east -= right;
  view.north = Math.max(-1.4, Math.min(1.4, view.north + down));
  draw();
}

function markAt({ offsetX, offsetY }) {
  const [x, y] = [offsetX - canvas.clientWidth / 2, offsetY - canvas.clientHeight / 2];
  const distance = ({ at }) => Math.hypot(at[0] - x, at[1] - y);
  return marks.filter((m) => m.href && distance(m) < 16).sort((a, b) => distance(a) - distance(b))[0];
}

function setTurning(wanted) {
  turning = wanted;
  button.textContent = turning ? "Pause" : "Turn";
}

function animate(then) {
  requestAnimationFrame((now) => {
    const seconds = Math.min((now - then) / 1000, 0.1);
    if (seconds < 1 / 30) return animate(then);
    if (turning && !canvas.matches(":hover")) turn(TURN_PER_SECOND * seconds, 0);
    animate(now);
  });
}

canvas.addEventListener("pointerdown", (event) => {
  drag = { x: event.clientX, y: event.clientY, travelled: 0 };
  canvas.setPointerCapture(event.pointerId);
  setTurning(false);
});
canvas.addEventListener("pointermove", (event) => {
  canvas.style.cursor = markAt(event) ? "pointer" : "";
  if (!drag) return;
  const [right, down] = [event.clientX - drag.x, event.clientY - drag.y];
  drag = { x: event.clientX, y: event.clientY, travelled: drag.travelled + Math.hypot(right, down) };
  turn((2 * right) / canvas.clientHeight, (2 * down) / canvas.clientHeight);
});
canvas.addEventListener("pointerup", (event) => {
  if (drag?.travelled < 5 && markAt(event)) location.assign(markAt(event).href);
});
canvas.addEventListener("lostpointercapture", () => (drag = null));
canvas.addEventListener("keydown", (event) => {
  if (!KEYS[event.key]) return;
  event.preventDefault();
  setTurning(false);
  turn(...KEYS[event.key].map((step) => 10 * RADIANS * step));
});
button.addEventListener("click", () => setTurning(!turning));
document.addEventListener("refreshed", () => {
  places = readPlaces();
  draw();
});
new ResizeObserver(draw).observe(canvas);
setTurning(turning);
animate(performance.now());
