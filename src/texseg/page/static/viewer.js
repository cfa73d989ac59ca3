// The canvas: where the image lies on it, and what is drawn over the image.

const MARGIN = 16;
const LARGEST_SCALE = 48;
const CROWD = 400; // more dots than this are drawn small

export class Viewer {
  scale = 1; // screen pixels for one of the image
  x = 0; // of the image's corner on the canvas
  y = 0;
  tiles = null;
  #fitted = true;
  #frame = 0;
  #paths = new WeakMap();

  /** `scene()` gives what to draw, and `onMove` is told of every pan and zoom. */
  constructor(canvas, scene, onMove) {
    Object.assign(this, { canvas, scene, onMove, context: canvas.getContext("2d") });
    new ResizeObserver(() => (this.#fitted ? this.fit() : this.pan(0, 0))).observe(canvas);
  }

  get #fittingScale() {
    const { clientWidth, clientHeight } = this.canvas;
    const { width, height } = this.tiles.image;
    return Math.min((clientWidth - 2 * MARGIN) / width, (clientHeight - 2 * MARGIN) / height, LARGEST_SCALE);
  }

  /** The part of the image that is on screen. */
  get view() {
    const { width, height } = this.tiles.image;
    const [left, top] = this.toImage(0, 0).map(Math.floor);
    const [right, bottom] = this.toImage(this.canvas.clientWidth, this.canvas.clientHeight).map(Math.ceil);
    return { top: Math.max(0, top), left: Math.max(0, left), bottom: Math.min(height, bottom), right: Math.min(width, right) };
  }

  toImage(x, y) {
    return [(x - this.x) / this.scale, (y - this.y) / this.scale];
  }

  fit() {
    if (!this.tiles) return;
    this.scale = this.#fittingScale;
    this.centre(this.tiles.image.width / 2, this.tiles.image.height / 2);
    this.#fitted = true;
  }

  centre(x, y) {
    this.pan(this.canvas.clientWidth / 2 - x * this.scale - this.x, this.canvas.clientHeight / 2 - y * this.scale - this.y);
  }

  /** Some of the image always stays on screen. */
  pan(dx, dy) {
    if (!this.tiles) return;
    const within = (corner, size, screen) => Math.min(screen - 3 * MARGIN, Math.max(3 * MARGIN - size * this.scale, corner));
    this.x = within(this.x + dx, this.tiles.image.width, this.canvas.clientWidth);
    this.y = within(this.y + dy, this.tiles.image.height, this.canvas.clientHeight);
    this.#fitted = false;
    this.onMove();
    this.redraw();
  }

  zoom(factor, x = this.canvas.clientWidth / 2, y = this.canvas.clientHeight / 2) {
    if (!this.tiles) return;
    const scale = Math.min(LARGEST_SCALE, Math.max(this.#fittingScale / 2, this.scale * factor));
    const change = scale / this.scale - 1;
    this.scale = scale;
    this.pan((this.x - x) * change, (this.y - y) * change);
  }

  redraw() {
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      this.#draw();
    });
  }

  #draw() {
    const { canvas, context, scale } = this;
    const ratio = devicePixelRatio;
    canvas.width = Math.round(canvas.clientWidth * ratio); // this also clears it
    canvas.height = Math.round(canvas.clientHeight * ratio);
    if (!this.tiles) return;
    context.setTransform(scale * ratio, 0, 0, scale * ratio, this.x * ratio, this.y * ratio);
    context.imageSmoothingEnabled = scale < 3;
    context.lineCap = context.lineJoin = "round";
    this.tiles.draw(context, this.view, scale * ratio);
    const { layer, framed, marks, colourOf, strokes, suggestions, cursor } = this.scene();
    if (layer) this.#drawLayer(layer);
    if (framed) this.#ring(4, () => context.rect(framed.left, framed.top, framed.right - framed.left, framed.bottom - framed.top));
    this.#drawMarks(marks, colourOf);
    strokes.forEach((stroke) => this.#drawStroke(stroke));
    for (const { at: [x, y], chosen } of suggestions) {
      this.#ring(chosen ? 0 : 4, () => context.arc(x + 0.5, y + 0.5, (chosen ? 18 : 12) / scale, 0, 7));
    }
    if (cursor) this.#ring(0, () => context.arc(...cursor.at, cursor.width / 2, 0, 7));
  }

  #drawLayer({ picture, window, stride, opacity }) {
    const { context } = this;
    const [width, height] = [window.right - window.left, window.bottom - window.top];
    context.globalAlpha = opacity;
    context.drawImage(picture, 0, 0, width / stride, height / stride, window.left, window.top, width, height);
    context.globalAlpha = 1;
  }

  /** White on dark, which shows on any image. */
  #ring(dash, trace) {
    this.context.beginPath();
    trace();
    this.#outline("#000a", 4);
    this.context.setLineDash([dash / this.scale, dash / this.scale]);
    this.#outline("#fff", 2);
    this.context.setLineDash([]);
  }

  #outline(colour, width, ...path) {
    this.context.strokeStyle = colour;
    this.context.lineWidth = width / this.scale;
    this.context.stroke(...path);
  }

  #dot(x, y, colour, radius) {
    const { context } = this;
    context.beginPath();
    context.arc(x + 0.5, y + 0.5, radius / this.scale, 0, 7);
    this.#outline("#000b", radius);
    this.#outline("#fff", radius * 0.65);
    context.fillStyle = colour;
    context.fill();
  }

  #drawMarks(marks, colourOf) {
    if (!this.#paths.has(marks)) {
      const paths = new Map();
      for (const [x, y, length, id] of marks.runs) {
        if (!paths.has(id)) paths.set(id, new Path2D());
        paths.get(id).rect(x, y, length, 1);
      }
      this.#paths.set(marks, paths);
    }
    for (const [id, path] of this.#paths.get(marks)) {
      this.#outline("#fff", 3, path);
      this.context.fillStyle = colourOf(id);
      this.context.fill(path);
    }
    for (const [y1, x1, y2, x2, must] of marks.links) {
      this.#ring(must ? 0 : 6, () => {
        this.context.moveTo(x1 + 0.5, y1 + 0.5);
        this.context.lineTo(x2 + 0.5, y2 + 0.5);
      });
    }
    for (const [x, y, id] of marks.dots) this.#dot(x, y, colourOf(id), marks.dots.length > CROWD ? 2 : 5);
  }

  /** One that is being drawn, or is on its way to the server. */
  #drawStroke({ points, width, colour }) {
    if (points.length === 1 && width === 1) return this.#dot(...points[0].map(Math.floor), colour, 5);
    this.context.beginPath();
    this.context.moveTo(...points[0]);
    points.forEach((point) => this.context.lineTo(...point));
    this.#outline(colour, Math.max(2, width * this.scale));
  }
}
