// A hierarchy in the Poincaré disk. Points are complex numbers, as [re, im].

const unpacked = (Type, text) => new Type(Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)).buffer);
const { names, classes, colors, ...packed } = data.view.disk;
const points = unpacked(Float64Array, packed.points);
const depths = unpacked(Float32Array, packed.depths);
const [links, parents, sizes] = [packed.links, packed.parents, packed.sizes].map((text) => unpacked(Int32Array, text));
const labels = unpacked(Int32Array, packed.labels);
const colorOf = (node) => colors[labels[node] ?? 0];
const titleOf = (node) => (classes.length ? `${classes[labels[node]]}: ${names[node]}` : names[node]);
const above = names.map(() => []);
for (let i = 0; i < links.length; i += 2) above[links[i]].push(links[i + 1]);

/** Without those that a closure adds. */
const nearestParents = (node) => above[node].filter((far) => !above[node].some((near) => above[near].includes(far)));

function levelOf(node) {
  let level = 0;
  for (let up = parents[node]; up >= 0; up = parents[up]) level++;
  return level;
}

/** The view maps z to turn·(z − center) / (1 − conj(center)·z). */
const lens = { center: [0, 0], turn: [1, 0], middle: [0, 0], radius: 1 };
const places = new Float32Array(points.length);
/** How large a unit of length looks at each node, in pixels. */
const looks = new Float32Array(names.length);
let chosen = [];

const times = ([a, b], [c, d]) => [a * c - b * d, a * d + b * c];
const conjugate = ([a, b]) => [a, -b];
const over = (z, [c, d]) => times(z, [c, -d]).map((part) => part / (c * c + d * d));
const minus = ([a, b], [c, d]) => [a - c, b - d];
const shifted = (z, center) => over(minus(z, center), minus([1, 0], times(conjugate(center), z)));
const negated = (z) => minus([0, 0], z);
const fromView = (w) => shifted(times(w, conjugate(lens.turn)), negated(lens.center));
const inView = ([x, y]) => {
  const w = [(x - lens.middle[0]) / lens.radius, (lens.middle[1] - y) / lens.radius];
  return w.map((part) => part * Math.min(1, 0.98 / Math.hypot(...w)));
};
const placeOf = (node) => [places[2 * node], places[2 * node + 1]];

/** Slides the disk without turning it, so that what shows at `w` comes to the middle. */
function slide(w) {
  const center = fromView(w);
  if (!(Math.hypot(...center) < 1 - 1e-14)) return;
  const twist = minus([1, 0], times(conjugate(lens.center), center));
  const turn = times(lens.turn, over(conjugate(twist), twist));
  Object.assign(lens, { center, turn: turn.map((part) => part / Math.hypot(...turn)) });
}

function project() {
  const [[a, b], [c, s], [mx, my], r] = [lens.center, lens.turn, lens.middle, lens.radius];
  const room = 1 - a * a - b * b;
  for (let i = 0; i < looks.length; i++) {
    const x = points[2 * i], y = points[2 * i + 1];
    const p = 1 - a * x - b * y, q = b * x - a * y, norm = p * p + q * q;
    const u = ((x - a) * p + (y - b) * q) / norm, v = ((y - b) * p - (x - a) * q) / norm;
    places[2 * i] = mx + r * (c * u - s * v);
    places[2 * i + 1] = my - r * (s * u + c * v);
    looks[i] = (r * room * (1 - x * x - y * y)) / norm / 2;
  }
}

/** Adds the geodesic between two nodes to the path: an arc that meets the rim at right angles. */
function addLink(context, from, to) {
  const [[x0, y0], [x1, y1]] = [from, to].map((node) => minus(placeOf(node), lens.middle));
  const cross = 2 * (x0 * y1 - x1 * y0);
  const [k0, k1] = [x0 * x0 + y0 * y0 + lens.radius ** 2, x1 * x1 + y1 * y1 + lens.radius ** 2];
  const [cx, cy] = [(k0 * y1 - k1 * y0) / cross, (k1 * x0 - k0 * x1) / cross];
  const bend = Math.hypot(x0 - cx, y0 - cy);
  context.moveTo(...placeOf(from));
  if (!(bend < 20 * Math.hypot(x1 - x0, y1 - y0))) return context.lineTo(...placeOf(to));
  const angles = [Math.atan2(y0 - cy, x0 - cx), Math.atan2(y1 - cy, x1 - cx)];
  context.arc(lens.middle[0] + cx, lens.middle[1] + cy, bend, ...angles, cross > 0);
}

function strokeLinks(context, pairs, strokeStyle, lineWidth) {
  context.beginPath();
  for (const [from, to] of pairs) addLink(context, from, to);
  Object.assign(context, { strokeStyle, lineWidth }).stroke();
}

function drawNames(context, nodes, width) {
  const taken = [];
  Object.assign(context, { strokeStyle: "#fff", lineWidth: 3, fillStyle: "#222" });
  for (const node of nodes) {
    const text = names[node].length > 28 ? `${names[node].slice(0, 27)}…` : names[node];
    const half = context.measureText(text).width / 2 + 4;
    const [x, y] = [Math.min(Math.max(places[2 * node], half), width - half), Math.max(places[2 * node + 1] - 7, 12)];
    if (taken.some(([u, v, reach]) => Math.abs(u - x) < reach + half && Math.abs(v - y) < 17)) continue;
    taken.push([x, y, half]);
    context.strokeText(text, x, y);
    context.fillText(text, x, y);
  }
}

/** One node for each cell of three pixels, the one that looks largest; the others would not show. */
function visibleNodes(width, height) {
  const columns = Math.ceil(width / 3);
  const cells = new Int32Array(columns * Math.ceil(height / 3)).fill(-1);
  for (let i = 0; i < looks.length; i++) {
    const cell = ((places[2 * i + 1] / 3) | 0) * columns + ((places[2 * i] / 3) | 0);
    if (cells[cell] < 0 || looks[i] > looks[cells[cell]]) cells[cell] = i;
  }
  return Array.from(cells.filter((node) => node >= 0)).sort((i, j) => looks[j] - looks[i]);
}

function nodeAt([x, y]) {
  let [best, least] = [-1, 14];
  for (let i = 0; i < looks.length; i++) {
    const gap = Math.hypot(places[2 * i] - x, places[2 * i + 1] - y) - Math.min(looks[i] / 20, 3);
    if (gap < least) [best, least] = [i, gap];
  }
  return best;
}

const diskView = {
  draw(context, width, height) {
    Object.assign(lens, { middle: [width / 2, height / 2], radius: Math.min(width, height) / 2 - 6 });
    project();
    drawDot(context, lens.middle, lens.radius, "#fafafa", "#222");
    const visible = visibleNodes(width, height);
    const linked = visible.filter((node) => parents[node] >= 0).slice(0, 2000);
    strokeLinks(context, linked.map((node) => [node, parents[node]]), "#c4c4c4", 0.8);
    for (const node of visible) {
      const radius = Math.min((classes.length ? 1.3 : 0.7) + looks[node] / 45, 4);
      context.fillStyle = colorOf(node);
      if (radius > 1.2) drawDot(context, placeOf(node), radius, colorOf(node));
      else context.fillRect(places[2 * node] - radius, places[2 * node + 1] - radius, 2 * radius, 2 * radius);
    }
    const lineage = chosen.slice(0, 200);
    strokeLinks(context, lineage.flatMap((node) => nearestParents(node).map((parent) => [node, parent])), "#d55e00", 2);
    for (const node of lineage) drawDot(context, placeOf(node), node === chosen[0] ? 6 : 3.5, "#d55e00", "#fff");
    const weight = (node) => looks[node] * Math.log(2 + sizes[node]);
    const prominent = visible.slice(0, 600).sort((i, j) => weight(j) - weight(i));
    const named = [...lineage, ...prominent.slice(0, Math.round(lens.radius / 5))];
    drawNames(context, classes.length ? chosen.slice(0, 1) : named, width);
  },
  drag(from, to) {
    slide(inView(from));
    slide(negated(inView(to)));
  },
  hover(place) {
    const node = nodeAt(place);
    if (node >= 0) stage.showTip(place, titleOf(node));
  },
  tap(place) {
    const node = nodeAt(place);
    if (node >= 0) choose(node);
  },
};
const stage = makeStage("The hierarchy in the Poincaré disk", diskView);

const entry = (node) => make("li", {}, make("button", { onclick: () => choose(node) }, names[node]));
const details = make("div", { id: "details" }, make("p", { className: "quiet" }, "Drag the disk, or click a node."));

function choose(node) {
  const lineage = new Set([node]);
  for (const member of lineage) above[member].forEach((parent) => lineage.add(parent));
  chosen = [node, ...[...lineage].slice(1).sort((i, j) => levelOf(j) - levelOf(i))];
  matches.replaceChildren();
  Object.assign(lens, { center: [points[2 * node], points[2 * node + 1]] });
  details.replaceChildren(
    make("h2", {}, titleOf(node)),
    make("p", { className: "quiet" }, `At depth ${digits(depths[node], 3)}, with ${lineage.size - 1} ancestor(s):`),
    make("ul", { id: "ancestors" }, ...chosen.slice(1, 61).map(entry)),
  );
  stage.redraw();
}

const matches = make("ul", { id: "matches" });
const lowered = names.map((name) => name.toLowerCase());
const search = make("input", { type: "search", placeholder: "Search for a node", ariaLabel: "Search" });
search.oninput = () => {
  const wanted = search.value.trim().toLowerCase();
  const found = wanted ? [...lowered.keys()].filter((node) => lowered[node].includes(wanted)) : [];
  const rank = (node) => 1000 * lowered[node].indexOf(wanted) + lowered[node].length;
  matches.replaceChildren(...found.sort((i, j) => rank(i) - rank(j)).slice(0, 8).map(entry));
};
search.onkeydown = (event) => void (event.key === "Enter" && matches.querySelector("button")?.click());
const key = (name, k) => make("li", {}, make("span", { className: "swatch", style: `background: ${colors[k]}` }), ` ${name}`);
const legend = make("ul", { id: "legend" }, ...classes.slice(0, 40).map(key));
document.querySelector("main").append(stage.element, make("aside", {}, search, matches, legend, details));
