// The picture, fetched a tile at a time at the level that suits the zoom.

import { address } from "./server.js";

const KEPT = 240;
const RETRY_MS = 10000;
const AT_ONCE = 3; // of the browser's six connections, so that saving an edit never waits for tiles

export class Tiles {
  #tiles = new Map();
  #loading = 0;

  constructor(image, onLoad, onError) {
    Object.assign(this, { image, onLoad, onError });
  }

  /** Coarse tiles first, so that there is always something under a fine one that has not arrived. */
  draw(context, view, scale) {
    const { topLevel, tile, width, height } = this.image;
    const finest = Math.min(topLevel, Math.max(0, Math.floor(-Math.log2(scale))));
    for (let level = topLevel; level >= finest; level--) {
      const side = tile * 2 ** level;
      for (let row = Math.floor(view.top / side); row * side < view.bottom; row++) {
        for (let column = Math.floor(view.left / side); column * side < view.right; column++) {
          const found = this.#tile(`${level}/${row}/${column}`, level === finest);
          if (!found?.naturalWidth || !found.complete) continue;
          const [x, y] = [column * side, row * side];
          drawSnapped(context, found, x, y, Math.min(side, width - x), Math.min(side, height - y));
        }
      }
    }
  }

  #tile(name, wanted) {
    let found = this.#tiles.get(name);
    if (!found && wanted && this.#loading < AT_ONCE) {
      found = new Image();
      this.#loading++;
      found.onload = found.onerror = (event) => {
        this.#loading--;
        if (event.type === "error") {
          this.onError(`tile/${name}`);
          setTimeout(() => this.#tiles.delete(name), RETRY_MS);
        }
        this.onLoad();
      };
      found.src = address(`api/tile/${name}`, { image: this.image.stem });
    }
    if (found) {
      this.#tiles.delete(name); // a Map keeps its order, so the first is the least recently used
      this.#tiles.set(name, found);
      if (this.#tiles.size > KEPT) this.#tiles.delete(this.#tiles.keys().next().value);
    }
    return found;
  }
}

/** With its edges on whole screen pixels, so that no seam shows between tiles. */
function drawSnapped(context, picture, x, y, width, height) {
  const { a: scale, e: dx, f: dy } = context.getTransform();
  const [left, right] = [x, x + width].map((edge) => Math.round(edge * scale + dx));
  const [top, bottom] = [y, y + height].map((edge) => Math.round(edge * scale + dy));
  context.save();
  context.resetTransform();
  context.clearRect(left, top, right - left, bottom - top);
  context.drawImage(picture, left, top, right - left, bottom - top);
  context.restore();
}
