// The map of a latent space.

const map = data.view.map;
const shown = { ways: [], stop: 0, layers: new Set(["volume", "codes"]), hidden: new Set(), overlays: [] };
/** `scale` is in units of the one at which the whole map fits. */
const camera = { center: [0, 1].map((i) => (map.low[i] + map.high[i]) / 2), scale: 1 };
const margin = { left: 44, bottom: 40, rest: 6 };
let frame = { middle: [0, 0], units: [1, 1] };

const toScreen = (point) => [0, 1].map((i) => frame.middle[i] + (point[i] - camera.center[i]) * frame.units[i]);
const toMap = (place) => [0, 1].map((i) => camera.center[i] + (place[i] - frame.middle[i]) / frame.units[i]);
const loaded = (src) => make("img", { src, onload: () => stage.redraw() });
const pictures = { volume: loaded(map.field.volume), density: map.layers.density && loaded(map.layers.density) };
const atlas = map.decoded.url && loaded(map.decoded.url);

function nearest(points, place) {
  const gaps = points.map(toScreen).map(([x, y]) => Math.hypot(x - place[0], y - place[1]));
  const least = Math.min(...gaps);
  return [gaps.indexOf(least), least];
}

function drawPicture(context, picture) {
  const [[left, bottom], [right, top]] = [map.low, map.high].map(toScreen);
  if (picture.complete) context.drawImage(picture, left, top, right - left, bottom - top);
}

/** The unit balls of the metric, each scaled to the same longest axis. */
function drawEllipses(context) {
  const size = Math.min(...[0, 1].map((i) => Math.abs((map.high[i] - map.low[i]) * frame.units[i]))) / 36;
  for (const [x, y, xx, xy, yy] of map.field.ellipses) {
    const [a, b, c] = [xx / frame.units[0] ** 2, xy / (frame.units[0] * frame.units[1]), yy / frame.units[1] ** 2];
    const [mean, gap] = [(a + c) / 2, Math.hypot((a - c) / 2, b)];
    if (!(mean > gap)) continue;
    context.beginPath();
    context.ellipse(...toScreen([x, y]), size * Math.sqrt((mean - gap) / (mean + gap)), size, Math.atan2(2 * b, a - c) / 2, 0, 7);
    Object.assign(context, { strokeStyle: "#444", lineWidth: 1 });
    context.stroke();
  }
}

const painters = {
  volume: (context) => drawPicture(context, pictures.volume),
  density(context) {
    context.globalCompositeOperation = "multiply";
    drawPicture(context, pictures.density);
  },
  codes(context) {
    context.globalAlpha = 0.6;
    map.codes.forEach((code, i) => {
      const k = map.labels[i] ?? 0;
      if (!shown.hidden.has(k)) drawDot(context, toScreen(code), 1.8 * Math.min(camera.scale, 6) ** 0.4, classColor(k));
    });
  },
  ellipses: drawEllipses,
  clusters(context, { centers, points, members }) {
    points.forEach((point, i) => drawLine(context, [point, centers[members[i]]].map(toScreen), "#2225", 0.7));
    for (const center of centers) drawDot(context, toScreen(center), 6, "#fff", "#222");
  },
  samples: (context, points) => points.forEach((point) => drawDot(context, toScreen(point), 2.5, null, "#222")),
  means(context, points) {
    points.forEach((point, k) => {
      const [x, y] = toScreen(point);
      drawLine(context, [[x - 8, y], [x, y - 8], [x + 8, y], [x, y + 8], [x - 8, y], [x, y - 8]], "#222", 3);
      context.fillStyle = classColor(k);
      context.fill();
    });
  },
};

function drawWays(context) {
  for (const way of shown.ways) {
    const places = way.points.map(toScreen);
    const color = way.kind === "steered" ? "#d55e00" : "#222";
    if (way.kind === "straight") drawLine(context, places, color, 1.5, [5, 4]);
    else for (const [paint, width] of [["#fff", 5], [color, 2.5]]) drawLine(context, places, paint, width);
    for (const end of [places[0], places.at(-1)]) drawDot(context, end, 5, "#222", "#fff");
    drawDot(context, toScreen(way.stops[shown.stop]), 4.5, "#fff", color);
  }
}

function drawAxes(context, [left, top, right, bottom]) {
  drawLine(context, [[left, top], [left, bottom], [right, bottom], [right, top], [left, top]], "#222", 1);
  context.fillStyle = "#222";
  const [low, high] = [toMap([left, bottom]), toMap([right, top])];
  for (const i of map.dim > 1 ? [0, 1] : [0]) {
    const least = 46 / Math.abs(frame.units[i]);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = [2, 5, 10].map((factor) => factor * power).find((size) => size >= least);
    // The second axis is drawn as the first is, turned upright.
    context.save();
    context.translate(...(i ? [left, 0] : [0, bottom]));
    context.rotate(i ? -Math.PI / 2 : 0);
    const sign = i ? -1 : 1;
    for (let n = Math.ceil(low[i] / step); n * step <= high[i]; n++) {
      const at = sign * toScreen([n * step, n * step])[i];
      drawLine(context, [[at, 0], [at, 4 * sign]], "#222", 1);
      context.fillText(digits(n * step, 8), at, i ? -8 : 17);
    }
    context.fillText(map.axes[i], sign * (i ? top + bottom : left + right) / 2, i ? -28 : 35);
    context.restore();
  }
}

const mapView = {
  draw(context, width, height) {
    const box = [margin.left, margin.rest, width - margin.rest, height - margin.bottom];
    const units = [0, 1].map((i) => (camera.scale * (box[i + 2] - box[i])) / (map.high[i] - map.low[i]));
    frame = { middle: [(box[0] + box[2]) / 2, (box[1] + box[3]) / 2], units: [units[0], -units[1]] };
    context.save();
    context.rect(box[0], box[1], box[2] - box[0], box[3] - box[1]);
    context.clip();
    for (const name of Object.keys(painters).filter((layer) => shown.layers.has(layer))) {
      context.save();
      painters[name](context, map.layers[name]);
      context.restore();
    }
    drawWays(context);
    for (const overlay of shown.overlays) overlay(context);
    context.restore();
    drawAxes(context, box);
  },
  drag(from, to) {
    camera.center = camera.center.map((value, i) => value - (to[i] - from[i]) / frame.units[i]);
  },
  zoom(place, factor) {
    const [fixed, before] = [toMap(place), camera.scale];
    camera.scale = Math.min(Math.max(before * factor, 0.25), 500);
    camera.center = camera.center.map((value, i) => fixed[i] + ((value - fixed[i]) * before) / camera.scale);
  },
  hover(place) {
    const [probe, gap] = nearest(map.probes, place);
    if (gap > 40 * Math.max(camera.scale, 1)) return;
    const [code, reach] = nearest(map.codes, place);
    const label = reach < 8 && map.labels.length ? map.classes[map.labels[code]] : "";
    if (!atlas) return stage.showTip(place, `${rowText(map.decoded.rows[probe], "\n")}\n${label}`);
    const { columns, width, height } = map.decoded;
    const picture = make("canvas", { className: "frame", width, height });
    picture.getContext("2d").drawImage(atlas, -(probe % columns) * width, -Math.floor(probe / columns) * height);
    stage.showTip(place, picture, label);
  },
  tap() {},
};
const stage = makeStage("The latent map", mapView);

const wayPanel = make("div");
function selectWays(ways) {
  shown.ways = ways;
  showWays(wayPanel, ways, (stop) => {
    shown.stop = stop;
    stage.redraw();
  });
}

const volumeScale = make("p", { className: "quiet" });
function showVolumeScale() {
  const [low, high] = map.field.range.map((value) => value.toFixed(1));
  volumeScale.replaceChildren(`log₁₀ of the volume: ${low}`, make("span", { className: "ramp" }), high);
}

function toggle(set, entry, wanted) {
  set[wanted ? "add" : "delete"](entry);
  stage.redraw();
}

const legend = map.classes.slice(0, 40).map((name, k) => checkbox(true, (on) => toggle(shown.hidden, k, !on), swatch(k), name));
const layerNames = ["volume", "codes", ...(map.dim > 1 ? ["ellipses"] : []), ...Object.keys(map.layers)];
const layerBoxes = layerNames.map((name) => checkbox(shown.layers.has(name), (on) => toggle(shown.layers, name, on), name));
const resetView = () => {
  Object.assign(camera, { center: [0, 1].map((i) => (map.low[i] + map.high[i]) / 2), scale: 1 });
  stage.redraw();
};
const pathControls = make("div", { className: "choices" });
const side = make(
  "aside",
  {},
  ...(legend.length ? [make("h2", {}, "Labels"), make("div", { className: "choices", id: "legend" }, ...legend)] : []),
  make("h2", {}, "Layers"),
  make("div", { className: "choices", id: "layers" }, ...layerBoxes, make("button", { onclick: resetView }, "Whole map")),
  volumeScale,
  map.pairs.length || data.live ? make("h2", {}, "Paths") : "",
  pathControls,
  wayPanel,
);
document.querySelector("main").append(stage.element, side);
showVolumeScale();
if (map.pairs.length) {
  const choice = make("select", { ariaLabel: "Pair" }, ...map.pairs.map((_, i) => make("option", {}, `pair ${i}`)));
  choice.onchange = () => selectWays(map.pairs[choice.selectedIndex]);
  pathControls.append(choice);
  selectWays(map.pairs[0]);
}
