// The heading and the static figures, and what the other scripts share.

const data = JSON.parse(document.getElementById("data").textContent);

/** Children that are strings become text, and never markup. */
function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

const digits = (value, count = 4) => (value === null ? "undefined" : String(Number(value.toPrecision(count))));

document.title = data.title;
document.querySelector("header").append(
  make("h1", {}, data.title),
  make("p", { className: "quiet" }, data.summary),
  data.failures.length ? make("p", { className: "failed" }, `Did not converge: ${data.failures.join("; ")}`) : "",
);

for (const { name, caption, width, url } of data.figures) {
  const link = make("a", { href: url, download: `${name}.svg` }, "SVG");
  const parts = [make("img", { src: url, alt: caption }), make("figcaption", {}, caption, " ", link)];
  document.getElementById("figures").append(make("figure", { id: name, style: `width: ${width}px` }, ...parts));
}
