// Mouse, pen and touch on the canvas, turned into pans, zooms and strokes.

const CLICK_SLOP = 5; // screen pixels that a click may move before it becomes a drag
const WHEEL_LINE = 16; // pixels, where the wheel counts in lines

/** `tools` has `current()`, `begin(tool, point)` giving a stroke or null, `end(stroke, keep)` and `hover(point)`. */
export function followPointer(viewer, tools) {
  const { canvas } = viewer;
  const down = new Map();
  let gesture = null;
  const place = (event) => {
    const box = canvas.getBoundingClientRect();
    return [event.clientX - box.left, event.clientY - box.top];
  };
  const distance = ([x1, y1], [x2, y2]) => Math.hypot(x2 - x1, y2 - y1);

  canvas.addEventListener("pointerdown", (event) => {
    if (!viewer.tiles) return;
    const start = place(event);
    canvas.setPointerCapture(event.pointerId);
    down.set(event.pointerId, start);
    if (gesture?.stroke) tools.end(gesture.stroke, false); // a second finger makes it a pinch
    const tool = down.size > 1 ? "pan" : ([tools.current(), "pan", "erase"][event.button] ?? "pan");
    const stroke = tool === "brush" || tool === "erase" ? tools.begin(tool, viewer.toImage(...start)) : null;
    gesture = { tool, start, stroke };
  });

  canvas.addEventListener("pointermove", (event) => {
    const [now, before] = [place(event), down.get(event.pointerId)];
    tools.hover(viewer.toImage(...now));
    if (!before || !gesture) return;
    if (gesture.tool === "click") {
      if (distance(gesture.start, now) <= CLICK_SLOP) return;
      gesture.tool = "pan";
    }
    down.set(event.pointerId, now);
    if (gesture.stroke) return void gesture.stroke.points.push(viewer.toImage(...now));
    viewer.pan((now[0] - before[0]) / down.size, (now[1] - before[1]) / down.size);
    const other = [...down].find(([id]) => id !== event.pointerId)?.[1];
    if (other && distance(before, other)) {
      viewer.zoom(distance(now, other) / distance(before, other), (now[0] + other[0]) / 2, (now[1] + other[1]) / 2);
    }
  });

  for (const type of ["pointerup", "pointercancel"]) {
    canvas.addEventListener(type, (event) => {
      down.delete(event.pointerId);
      const stroke = gesture?.tool === "click" ? tools.begin("click", viewer.toImage(...gesture.start)) : gesture?.stroke;
      if (stroke) tools.end(stroke, type === "pointerup");
      gesture = null;
    });
  }

  canvas.addEventListener("pointerleave", () => tools.hover(null));
  canvas.addEventListener("contextmenu", (event) => event.preventDefault());
  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? WHEEL_LINE : 1);
    viewer.zoom(2 ** (-pixels / (event.ctrlKey ? 100 : 400)), ...place(event)); // a trackpad's pinch sets ctrlKey
  }, { passive: false });
}
