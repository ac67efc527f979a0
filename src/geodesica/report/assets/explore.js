// Asks the server for paths between clicked places, and for steering.

const wishes = { avoid: new Set(), spots: [], ends: [], marksSpots: false };
const message = make("p", { className: "quiet", id: "message", role: "status" });
const saveLink = make("a", { download: "recipe.toml" }, "Save the recipe");
const hint = "Click two places on the map.";
let queue = Promise.resolve();

function offerRecipe(text) {
  saveLink.hidden = !text;
  saveLink.href = `data:application/toml;charset=utf-8,${encodeURIComponent(text)}`;
}

/** Requests go one after another, so that the last answer belongs to the last wish. */
function ask(address, use) {
  const [from, to] = wishes.ends;
  const body = JSON.stringify({ avoid: [...wishes.avoid], spots: wishes.spots, from, to });
  queue = queue.then(async () => {
    Object.assign(message, { className: "quiet", textContent: "Solving…" });
    try {
      const response = await fetch(address, { method: "POST", headers: { "Content-Type": "application/json" }, body });
      if (!response.ok) throw new Error(await response.text());
      use(await response.json());
      message.textContent = hint;
    } catch (error) {
      Object.assign(message, { className: "failed", textContent: error.message });
    }
  });
}

function route() {
  if (wishes.ends.length === 2) ask("/connect", selectWays);
  stage.redraw();
}

function steer() {
  route();
  ask("/steer", ({ field, recipe }) => {
    map.field = field;
    pictures.volume = loaded(field.volume);
    showVolumeScale();
    offerRecipe(recipe);
  });
}

mapView.tap = (place) => {
  if (wishes.marksSpots) {
    wishes.spots.push(toMap(place));
    return steer();
  }
  wishes.ends = [...(wishes.ends.length === 1 ? wishes.ends : []), toMap(place)];
  route();
};

shown.overlays.push((context) => {
  if (wishes.ends.length === 1) drawDot(context, toScreen(wishes.ends[0]), 5, "#222", "#fff");
  for (const spot of wishes.spots) drawDot(context, toScreen(spot), map.spotRadius * frame.units[0], "#d55e0030", "#d55e00");
});

const avoidBoxes = map.classes.slice(0, 40).map((name, k) =>
  checkbox(false, (on) => (toggle(wishes.avoid, k, on), steer()), swatch(k), name),
);
const clearSpots = () => {
  wishes.spots = [];
  steer();
};
pathControls.before(message);
volumeScale.after(
  make("h2", {}, "Avoid"),
  make("div", { className: "choices", id: "avoid" }, ...avoidBoxes),
  make(
    "div",
    { className: "choices", id: "spots" },
    checkbox(false, (on) => (wishes.marksSpots = on), "clicks mark spots"),
    make("button", { onclick: clearSpots }, "Clear spots"),
    saveLink,
  ),
);
message.textContent = hint;
offerRecipe(map.recipe);
