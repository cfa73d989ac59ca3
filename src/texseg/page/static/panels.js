// The lists and the run panel. Users' text only ever goes into `textContent`, so it stays text.

import { REPORT } from "./server.js";

const FILTER_FROM = 15; // images
const SHOWN_CHIPS = 5;

export const $ = (id) => document.getElementById(id);
export const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export function say(id, text) {
  if ($(id).textContent !== (text ?? "")) $(id).textContent = text ?? "";
  $(id).hidden = !text;
}

/** Rebuild a list only when its content has changed, so that focus and scrolling stay. */
function fill(list, content, row) {
  const text = JSON.stringify(content);
  if (list.shown === text) return;
  list.shown = text;
  list.replaceChildren(...content.map(row));
}

const fromTemplate = (id) => $(id).content.firstElementChild.cloneNode(true);

export function showImages({ folder, images }, current, colourOf) {
  say("folder-name", folder);
  say("labelled-count", `${images.filter((image) => image.classes.length).length} of ${images.length} labelled`);
  $("filter").hidden = images.length < FILTER_FROM;
  const wanted = $("filter").value.toLowerCase();
  const content = images
    .filter(({ name }) => name.toLowerCase().includes(wanted))
    .map((image) => ({ ...image, colours: image.classes.slice(0, SHOWN_CHIPS).map(colourOf) }));
  fill($("images"), content, ({ stem, name, colours, problem }) => {
    const row = fromTemplate("image-row");
    Object.assign(row.querySelector("a"), { href: `#${encodeURIComponent(stem)}`, title: name, stem });
    row.querySelector(".name").textContent = stem;
    const chips = colours.map(() => document.createElement("i"));
    chips.forEach((chip, index) => (chip.style.background = colours[index]));
    row.querySelector(".chips").append(...(problem ? ["!"] : chips));
    return row;
  });
  for (const link of $("images").querySelectorAll("a")) link.ariaCurrent = link.stem === current ? "page" : null;
}

/** `actions` has `choose(id)`, `change(id, {name, colour})` and `remove(id)`. */
export function showClasses({ classes, images }, chosen, fractions, actions) {
  const used = new Set(images.flatMap((image) => image.classes));
  const content = classes.map((entry) => ({ ...entry, used: used.has(entry.id) }));
  fill($("classes"), content, (entry, index) => classRow(entry, index, actions));
  classes.forEach(({ id }, index) => {
    const row = $("classes").children[index];
    const share = fractions && (fractions[id] ?? 0);
    row.classList.toggle("chosen", id === chosen);
    row.querySelector(".choose").ariaCurrent = id === chosen ? "true" : null;
    row.style.setProperty("--share", share ?? 0);
    row.querySelector(".fraction").textContent = fractions ? `${(100 * share).toFixed(1)}%` : "";
  });
}

function classRow({ id, name, colour, used }, index, actions) {
  const row = fromTemplate("class-row");
  const part = (name) => row.querySelector(name);
  row.style.setProperty("--colour", colour);
  Object.assign(part(".name"), { textContent: name, title: name });
  part("kbd").textContent = index < 9 ? index + 1 : "";
  Object.assign(part(".colour"), { value: colour, onchange: (event) => actions.change(id, { colour: event.target.value }) });
  Object.assign(part(".remove"), { hidden: used, onclick: () => actions.remove(id) });
  part(".choose").onclick = () => actions.choose(id);

  const field = part(".rename");
  part(".edit").onclick = part(".choose").ondblclick = () => {
    Object.assign(field, { value: name, hidden: false });
    part(".choose").hidden = true;
    field.focus();
    field.select();
  };
  field.onkeydown = ({ key }) => {
    if (key === "Escape") field.value = name;
    if (key === "Escape" || key === "Enter") field.blur();
  };
  field.onblur = () => {
    [field.hidden, part(".choose").hidden] = [true, false];
    if (field.value.trim() && field.value !== name) actions.change(id, { name: field.value });
  };
  return row;
}

export function showRun({ run, pooled, images, method, out }) {
  const running = run.phase === "running";
  const failures = run.failures ?? [];
  say("method", method);
  const own = images.length > 1 ? "Each image is segmented from its own labels." : "Writes the labels, areas and report.";
  const shared = "One model learns from the labelled images and is applied to all.";
  say("run-plan", pooled && images.length > 1 ? shared : own);
  say("run", running ? "Stop" : `Run ${plural(images.length, "image")}`);
  $("progress").hidden = !running;
  if (run.total) Object.assign($("progress"), { max: run.total, value: run.done });
  else $("progress").removeAttribute("value");
  say("run-state", {
    running: run.total ? `${Math.floor((100 * run.done) / run.total)}% done` : "Starting…",
    finished: `Finished${failures.length ? ` with ${plural(failures.length, "failure")}` : ""}. Saved in ${out.split(/[\\/]/).pop()}/`,
    stopped: "Stopped. The next run continues from here.",
    failed: "The run could not finish.",
  }[run.phase]);
  $("run-state").title = out;
  Object.assign($("report"), { hidden: !(run.phase === "finished" && run.report), href: REPORT });
  fill($("failures"), failures, (textContent) => Object.assign(document.createElement("li"), { textContent }));
}
