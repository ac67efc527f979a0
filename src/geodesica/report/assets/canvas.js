// A canvas that follows its size on the page, and turns the mouse and fingers into gestures.

/** `view` has draw(context, width, height), drag(from, to), tap(at), hover(at or null) and perhaps zoom(at, factor). */
function makeStage(label, view) {
  const canvas = make("canvas", { role: "img", ariaLabel: label });
  const tip = make("div", { className: "tip", hidden: true });
  const pointers = new Map();
  let travelled = 0;
  let pending = false;

  function redraw() {
    if (pending) return;
    pending = true;
    requestAnimationFrame(() => {
      pending = false;
      const { clientWidth: width, clientHeight: height } = canvas;
      Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
      const context = canvas.getContext("2d");
      context.scale(devicePixelRatio, devicePixelRatio);
      Object.assign(context, { font: "12px system-ui, sans-serif", lineJoin: "round", textAlign: "center" });
      view.draw(context, width, height);
    });
  }

  function showTip([x, y], ...children) {
    tip.replaceChildren(...children);
    tip.hidden = false;
    tip.style.left = `${x + 16 + tip.offsetWidth > canvas.clientWidth ? Math.max(0, x - 16 - tip.offsetWidth) : x + 16}px`;
    tip.style.top = `${Math.min(y + 16, canvas.clientHeight - tip.offsetHeight)}px`;
  }

  const place = (event) => [event.offsetX, event.offsetY];
  const between = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    travelled = pointers.size ? Infinity : 0;
    pointers.set(event.pointerId, place(event));
  };
  canvas.onpointermove = (event) => {
    const [before, now] = [pointers.get(event.pointerId), place(event)];
    tip.hidden = true;
    if (!before) return view.hover(now);
    const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
    if (other) view.zoom?.(other, between(now, other) / Math.max(between(before, other), 1));
    else view.drag(before, now);
    travelled += between(before, now);
    pointers.set(event.pointerId, now);
    redraw();
  };
  canvas.onpointerup = (event) => {
    pointers.delete(event.pointerId);
    if (travelled > 5) return;
    view.hover(place(event));
    view.tap(place(event));
  };
  canvas.onpointercancel = (event) => pointers.delete(event.pointerId);
  canvas.onpointerleave = (event) => (tip.hidden ||= event.pointerType === "mouse");
  if (view.zoom) {
    canvas.onwheel = (event) => {
      event.preventDefault();
      view.zoom(place(event), Math.exp(-event.deltaY / 400));
      redraw();
    };
  }
  new ResizeObserver(redraw).observe(canvas);
  return { element: make("div", { className: "stage" }, canvas, tip), redraw, showTip };
}

function drawLine(context, places, color, width, dashes = []) {
  context.beginPath();
  for (const [x, y] of places) context.lineTo(x, y);
  Object.assign(context, { strokeStyle: color, lineWidth: width });
  context.setLineDash(dashes);
  context.stroke();
  context.setLineDash([]);
}

function drawDot(context, [x, y], radius, fill, rim) {
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  Object.assign(context, { fillStyle: fill ?? "transparent", strokeStyle: rim ?? "transparent", lineWidth: 1.5 });
  if (fill) context.fill();
  if (rim) context.stroke();
}

function checkbox(checked, onchange, ...label) {
  const box = make("input", { type: "checkbox", checked, onchange: () => onchange(box.checked) });
  return make("label", {}, box, ...label);
}
