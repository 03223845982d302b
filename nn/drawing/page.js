// The page only collects strokes and shows answers. Python prepares the drawing and runs the network.
const SIDE = 320; // of the canvas, in its own pixels
const PEN = 20;
const [canvas, button, verdict, figure, seen, table] = ["canvas", "button", "#verdict", "figure", "img", "table"].map(
  (name) => document.querySelector(name),
);
const model = await (await fetch("model")).json();
const scale = SIDE / Math.max(model.width, model.height);
[canvas.width, canvas.height] = [Math.round(model.width * scale), Math.round(model.height * scale)];
const context = canvas.getContext("2d");
Object.assign(context, { lineWidth: PEN, lineCap: "round", lineJoin: "round" });
[context.fillStyle, context.strokeStyle] = model.paper ? ["white", "black"] : ["black", "white"];

let last = null; // where the pen is, while it is down
let isAsking = false;
let hasChanged = false;
let clearings = 0;

function show({ label, scores = [], seen: image, error }) {
  verdict.textContent = error ? `${error[0].toUpperCase()}${error.slice(1)}.` : `It says ${label}`;
  verdict.className = error ? "" : "found";
  figure.hidden = !image;
  if (image) seen.src = image;
  table.replaceChildren();
  for (const [name, score] of scores) {
    const bar = Object.assign(document.createElement("progress"), { value: score });
    const row = table.insertRow();
    for (const content of [name, bar, score.toFixed(3)]) row.insertCell().append(content);
  }
}

// One request at a time. Strokes that come meanwhile go into the next.
async function ask() {
  hasChanged = true;
  if (isAsking) return;
  isAsking = true;
  while (hasChanged) {
    hasChanged = false;
    const clearingsBefore = clearings;
    const png = Uint8Array.from(atob(canvas.toDataURL().split(",")[1]), (letter) => letter.charCodeAt(0));
    const answer = await fetch("predict", { method: "POST", body: png })
      .then((response) => response.json())
      .catch(() => ({ error: "the program has stopped; run draw again" }));
    if (clearings === clearingsBefore) show(answer);
  }
  isAsking = false;
}

function drawTo(event) {
  const zoom = canvas.width / canvas.clientWidth;
  const point = [event.offsetX * zoom, event.offsetY * zoom];
  context.beginPath();
  context.moveTo(...(last ?? [point[0] + 0.1, point[1]])); // a tap makes a dot
  context.lineTo(...point);
  context.stroke();
  last = point;
  ask();
}

function clear() {
  clearings += 1;
  hasChanged = false;
  context.fillRect(0, 0, canvas.width, canvas.height);
  show({ error: "draw in the box, with a mouse or a finger" });
}

canvas.addEventListener("pointerdown", (event) => {
  if (!event.isPrimary || event.button !== 0) return;
  canvas.setPointerCapture(event.pointerId);
  drawTo(event);
});
canvas.addEventListener("pointermove", (event) => last && event.isPrimary && drawTo(event));
canvas.addEventListener("lostpointercapture", () => (last = null));
button.addEventListener("click", clear);
clear();
