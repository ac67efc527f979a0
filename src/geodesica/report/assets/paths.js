// The panel of one pair's ways: their lengths, what the decoder makes of them, and a slider along them.

const classColor = (k) => `#${(data.view.map.palette[k] ?? 0x8a8a8a).toString(16).padStart(6, "0")}`;
const swatch = (k) => make("span", { className: "swatch", style: `background: ${classColor(k)}` });
const rowText = (row, separator) => row.map((value) => digits(value, 3)).join(separator);

function probabilityBars(way) {
  const part = (p, k) => make("div", { style: `height: ${100 * p}%; background: ${classColor(k)}` });
  return make("div", { className: "bars" }, ...way.probabilities.map((row) => make("div", {}, ...row.map(part))));
}

function lengthText(way) {
  const own = `${digits(way.length)} ± ${digits(way.error, 1)}`;
  return way.kind === "steered" ? `length ${digits(way.plainLength)}, steered ${own}` : `length ${own}`;
}

/** Fills `panel`, and calls `onslide` with the stop that the slider is at. */
function showWays(panel, ways, onslide) {
  const count = ways[0].stops.length;
  const followers = [onslide];
  panel.replaceChildren();
  for (const way of ways) {
    const status = make("span", { className: way.status === "converged" ? "quiet" : "failed" }, way.status);
    const heading = [make("span", { className: `stroke ${way.kind}` }), make("b", {}, way.kind), ` ${lengthText(way)}, `];
    const frames = make("div", { className: "frames" });
    if (way.frames.url) {
      const cursor = make("div", { className: "cursor", style: `width: ${100 / count}%` });
      frames.append(make("img", { className: "strip", src: way.frames.url, alt: `Along the ${way.kind} path` }), cursor);
      followers.push((stop) => (cursor.style.left = `${(100 * stop) / count}%`));
    } else {
      frames.classList.add("values");
      followers.push((stop) => (frames.textContent = rowText(way.frames.rows[stop], "  ")));
    }
    const bars = way.classes.length ? probabilityBars(way) : "";
    const outcome = way.outcome ? make("div", { className: "quiet" }, way.outcome) : "";
    panel.append(make("div", { className: "way", id: way.kind }, ...heading, status, frames, bars, outcome));
  }
  const slide = () => followers.forEach((follow) => follow(Number(slider.value)));
  const slider = make("input", { type: "range", max: count - 1, value: count >> 1, ariaLabel: "Along the path" });
  slider.oninput = slide;
  const legend = ways[0].classes.map((number, k) => make("span", {}, swatch(k), String(number)));
  panel.append(slider, legend.length ? make("div", { className: "choices" }, "The classifier's outputs:", ...legend) : "");
  slide();
}
