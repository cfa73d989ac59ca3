// Joins the session, the viewer and the controls.

import { $, say, showClasses, showImages, showRun } from "./panels.js";
import { followPointer } from "./pointer.js";
import { Offline, ask } from "./server.js";
import { Session } from "./session.js";
import { Tiles } from "./tiles.js";
import { Viewer } from "./viewer.js";

const ERASER = 22; // its width, in screen pixels
const TOAST_MS = 5000;
const SETTLE_MS = 350; // after a pan or zoom, before the new part of a large image is previewed
const ZOOM_STEP = 1.5;
const OFFLINE = "The server is not answering. Everything marked as saved is on disk. Start texseg label again, and open the address that it prints.";

const chosen = { tool: "click", layer: "overlay", classId: null, suggestion: null, spaceHeld: false };
let drawing = null;
let hovered = null;
let toastTimer, settleTimer;

const session = new Session({ changed: render, complain, view: () => viewer.view });
const viewer = new Viewer($("canvas"), scene, onMove);

const colourOf = (id) => session.folder.classes.find((entry) => entry.id === id)?.colour ?? "#888888";
const currentTool = () => (chosen.spaceHeld ? "pan" : chosen.tool);
const widthOf = (tool) => ({ click: 1, brush: $("brush-width").valueAsNumber, erase: ERASER / viewer.scale })[tool];

function complain(message) {
  say("toast", message[0].toUpperCase() + message.slice(1));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => say("toast", null), TOAST_MS);
}

function scene() {
  const { image, preview, pending } = session;
  const source = chosen.layer === "confidence" ? preview?.kept : preview;
  const opacity = $("opacity").value / 100;
  const tool = currentTool();
  return {
    layer: source?.[chosen.layer] && { ...source, picture: source[chosen.layer], opacity },
    framed: image.large && preview?.window,
    marks: image.marks,
    colourOf,
    strokes: [...pending, drawing].filter((stroke) => stroke?.points),
    suggestions: (session.settled ? preview.suggestions : []).map((at, index) => ({ at, chosen: index === chosen.suggestion })),
    cursor: hovered && (tool === "brush" || tool === "erase") && { at: hovered, width: widthOf(tool) },
  };
}

function onMove() {
  say("fit", `${Number((100 * viewer.scale).toPrecision(viewer.scale < 1 ? 2 : 3))}%`);
  clearTimeout(settleTimer);
  settleTimer = setTimeout(() => {
    if (!session.image?.large || session.phase === "none") return;
    const [seen, covered] = [viewer.view, session.preview?.window];
    const isCovered = covered && seen.top >= covered.top && seen.left >= covered.left && seen.bottom <= covered.bottom && seen.right <= covered.right;
    if (!isCovered) session.updatePreview();
  }, SETTLE_MS);
}

function hint() {
  const { folder, image } = session;
  if (!image?.editable || image.enough) return null;
  if (session.preview?.quality === "saved") return "This is the last run's result. Mark what is wrong, and run again.";
  if (!folder.classes.length) return "Name a class to begin, such as a tissue, a phase or a land cover.";
  if (folder.classes.length === 1) return "Click a few places of this class, then name a second one.";
  return "Click a few places of each class. The result appears once two are marked.";
}

function notice() {
  const { image, offline, problems } = session;
  if (offline) return OFFLINE;
  const readOnly = image && !image.editable && `${image.file} is shown as it is. Edit it in the tool that made it, and the page will follow.`;
  return image?.problem ?? Object.values(problems)[0] ?? (readOnly || null);
}

function showPicture(image) {
  if (viewer.tiles?.image.stem === image?.stem && viewer.tiles?.image.picture === image?.picture) return;
  const explain = (path) => ask(path, { query: { image: image.stem } }).catch((error) => {
    if (!(error instanceof Offline || error instanceof SyntaxError)) session.problems.picture = error.message;
  });
  viewer.tiles = image && new Tiles(image, () => viewer.redraw(), explain);
  viewer.fit();
}

function render() {
  const { folder, image, preview, phase, pending } = session;
  say("notice", notice());
  if (!folder) return;
  if (!folder.classes.some(({ id }) => id === chosen.classId)) chosen.classId = folder.classes[0]?.id ?? null;
  if (!session.settled) chosen.suggestion = null;
  showPicture(image);
  showImages(folder, session.stem, colourOf);
  showClasses(folder, chosen.classId, preview?.fractions, classActions);
  showRun(folder);
  for (const kind of ["tool", "layer"]) {
    for (const button of document.querySelectorAll(`button[data-${kind}]`)) button.ariaPressed = button.dataset[kind] === chosen[kind];
  }
  Object.assign($("canvas").dataset, { tool: currentTool(), preview: phase });
  $("brush").hidden = chosen.tool !== "brush";
  $("ramp").hidden = chosen.layer !== "confidence";
  $("undo").disabled = !image?.undo;
  $("redo").disabled = !image?.redo;
  $("suggest").disabled = !preview?.kept?.suggestions.length;
  say("brush-value", `${$("brush-width").value} px`);
  say("opacity-value", `${$("opacity").value}%`);
  say("hint", hint());
  say("fraction-scope", preview && (image.large ? "share of the framed part" : "share of the image"));
  say("image-name", image && `${image.stem} · ${image.width} × ${image.height}`);
  $("preview-state").textContent = { working: "Segmenting…", first: "Refining…" }[phase] ?? "";
  say("save-state", pending.length ? "Saving…" : image?.saved && image.editable ? `Saved in ${image.file}` : null);
  document.title = image ? `${image.stem} · texseg` : "texseg";
  viewer.redraw();
}

function choose(choices) {
  Object.assign(chosen, choices);
  render();
}

const classActions = {
  choose: (classId) => choose({ classId, tool: chosen.tool === "brush" ? "brush" : "click" }),
  change: (id, body) => session.send(`classes/${id}`, "PATCH", body),
  remove: (id) => session.send(`classes/${id}`, "DELETE"),
};

followPointer(viewer, {
  current: currentTool,
  begin(tool, point) {
    if (!session.image.editable) return null;
    if (chosen.classId === null) return void complain("Name a class first.");
    const [action, colour] = tool === "erase" ? ["erase", "#ffffff66"] : ["paint", colourOf(chosen.classId)];
    viewer.redraw();
    return (drawing = { action, colour, points: [point], width: widthOf(tool), class_id: chosen.classId });
  },
  end(stroke, keep) {
    if (keep && stroke === drawing) session.edit(stroke);
    drawing = null;
    viewer.redraw();
  },
  hover(point) {
    hovered = point;
    const [x, y] = point?.map(Math.floor) ?? [-1, -1];
    const onImage = x >= 0 && y >= 0 && x < session.image?.width && y < session.image?.height;
    say("position", onImage ? `x ${x}, y ${y}` : null);
    if (drawing || ["brush", "erase"].includes(chosen.tool)) viewer.redraw();
  },
});

function showSuggestion() {
  if (!session.settled || !session.preview.suggestions.length) return;
  const { suggestions } = session.preview;
  choose({ suggestion: ((chosen.suggestion ?? -1) + 1) % suggestions.length });
  const [[x, y], { top, left, bottom, right }] = [suggestions[chosen.suggestion], viewer.view];
  if (x < left || x >= right || y < top || y >= bottom) viewer.centre(x, y);
}

function stepImage(step) {
  const links = [...$("images").querySelectorAll("a")];
  links[links.findIndex((link) => link.stem === session.stem) + step]?.click();
}

function openFromAddress() {
  const stems = session.folder.images.map(({ stem }) => stem);
  drawing = null;
  session.open(stems.find((stem) => `#${encodeURIComponent(stem)}` === location.hash) ?? stems[0]);
  render();
  $("images").querySelector("[aria-current]")?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

const stepHistory = (action) => session.image?.editable && session.edit({ action });
const toggleLayer = (layer) => choose({ layer: chosen.layer === layer ? "none" : layer });

function stepBrush(steps) {
  $("brush-width").stepUp(steps);
  render();
}

const KEYS = {
  c: () => choose({ tool: "click" }),
  b: () => choose({ tool: "brush" }),
  e: () => choose({ tool: "erase" }),
  h: () => choose({ tool: "pan" }),
  o: () => toggleLayer("overlay"),
  u: () => toggleLayer("confidence"),
  n: showSuggestion,
  f: () => viewer.fit(),
  "+": () => viewer.zoom(ZOOM_STEP),
  "=": () => viewer.zoom(ZOOM_STEP),
  "-": () => viewer.zoom(1 / ZOOM_STEP),
  "[": () => stepBrush(-1),
  "]": () => stepBrush(1),
  " ": () => choose({ spaceHeld: true }),
  "?": () => $("shortcuts").showModal(),
  arrowleft: () => stepImage(-1),
  arrowright: () => stepImage(1),
};

function actionFor(event) {
  const key = event.key.toLowerCase();
  if (event.target.matches("input:not([type=range], [type=color])") || $("shortcuts").open) return null;
  if (event.target.matches("input") && key.startsWith("arrow")) return null;
  if (key === " " && event.target.matches("button") && !hovered) return null;
  if ((event.ctrlKey || event.metaKey) && !event.altKey) {
    return { z: () => stepHistory(event.shiftKey ? "redo" : "undo"), y: () => stepHistory("redo") }[key];
  }
  if (event.altKey && key.startsWith("arrow")) return null;
  const entry = /^[1-9]$/.test(key) && session.folder?.classes[key - 1];
  return entry ? () => classActions.choose(entry.id) : KEYS[key];
}

addEventListener("keydown", (event) => {
  const action = actionFor(event);
  if (!action) return;
  event.preventDefault();
  action();
});
addEventListener("keyup", (event) => event.key === " " && choose({ spaceHeld: false }));
addEventListener("blur", () => choose({ spaceHeld: false }));
addEventListener("beforeunload", (event) => session.pending.length && event.preventDefault());
addEventListener("hashchange", openFromAddress);

for (const button of document.querySelectorAll("button[data-tool], button[data-layer]")) {
  button.onclick = () => choose({ ...button.dataset });
}
$("brush-width").oninput = $("opacity").oninput = $("filter").oninput = render;
$("undo").onclick = () => stepHistory("undo");
$("redo").onclick = () => stepHistory("redo");
$("zoom-in").onclick = KEYS["+"];
$("zoom-out").onclick = KEYS["-"];
$("fit").onclick = KEYS.f;
$("help").onclick = KEYS["?"];
$("suggest").onclick = showSuggestion;
$("run").onclick = () => session.send("run", session.folder.run.phase === "running" ? "DELETE" : "POST");
$("new-class").onsubmit = async (event) => {
  event.preventDefault();
  const name = $("class-name").value;
  $("class-name").value = "";
  $("class-name").blur();
  const reply = await session.send("classes", "POST", { name });
  if (reply) classActions.choose(reply.id);
};

await session.keepInStep();
if (session.folder) openFromAddress();
if (session.folder?.classes.length === 0) $("class-name").focus();
