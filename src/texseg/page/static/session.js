// What the page knows, and how it is kept in step with the server. The files are the only record.

import { Offline, ask, picture } from "./server.js";

const POLL_MS = 1200; // how soon an edit from another tab, or by hand, appears

export class Session {
  folder = null;
  stem = null;
  image = null;
  preview = null;
  phase = "none"; // of the preview: none, working, first, refined, or saved by the last run
  pending = []; // edits that are not yet saved
  offline = false;
  problems = {}; // that last, by where they arose
  #queue = Promise.resolve();
  #previewing = null;

  /** `page` has `changed()`, `complain(message)` and `view()`. */
  constructor(page) {
    this.page = page;
  }

  get settled() {
    return this.phase === "refined" || this.phase === "saved";
  }

  /** Requests about the files go one at a time, so that an old answer never replaces a newer one. */
  #inTurn(work, lasting) {
    this.#queue = this.#queue.then(async () => {
      try {
        await work();
        this.offline = false;
        delete this.problems[lasting];
      } catch (error) {
        this.offline = error instanceof Offline;
        if (!lasting) this.page.complain(this.offline ? "That was not saved." : error.message);
        else if (!this.offline) this.problems[lasting] = error.message;
      }
      this.page.changed();
    });
    return this.#queue;
  }

  async keepInStep() {
    await this.refresh();
    setTimeout(() => this.keepInStep(), this.folder?.run.phase === "running" ? POLL_MS / 3 : POLL_MS);
  }

  async refresh() {
    await this.#inTurn(async () => {
      this.folder = await ask("folder", { query: { image: this.stem ?? "" } });
    }, "folder");
    if (this.stem !== null && this.folder?.version !== this.image?.version) await this.#load();
  }

  open(stem) {
    this.#previewing?.abort();
    Object.assign(this, { stem, image: null, preview: null, phase: "none", problems: {} });
    return this.#load();
  }

  #load() {
    return this.#inTurn(async () => this.#accept(await ask("image", { query: { image: this.stem } })), "image");
  }

  #accept(image) {
    if (image.stem !== this.stem) return;
    const changed = image.version !== this.image?.version;
    this.image = image;
    this.folder.version = image.version;
    this.page.changed();
    if (changed) this.updatePreview();
  }

  edit(body) {
    const query = { image: this.stem };
    this.pending.push(body);
    this.page.changed();
    return this.#inTurn(async () => {
      const image = await ask("edit", { query, method: "POST", body }).finally(() => this.pending.shift());
      this.#accept(image);
    });
  }

  /** A change to the classes or to the run. */
  async send(path, method, body) {
    let reply;
    await this.#inTurn(async () => (reply = await ask(path, { method, body })));
    await this.refresh();
    return reply;
  }

  async updatePreview() {
    this.#previewing?.abort();
    const { signal } = (this.#previewing = new AbortController());
    const { stem, large, enough, hasResult } = this.image;
    delete this.problems.preview;
    this.phase = "working";
    const live = large ? ["refined"] : ["first", "refined"];
    const qualities = enough ? live : hasResult ? ["saved"] : [];
    try {
      for (const quality of qualities) {
        this.page.changed();
        const found = await ask(`preview/${quality}`, { query: { image: stem, ...this.page.view() }, signal });
        if (!found.version) return; // newer marks are on their way
        for (const layer of ["overlay", "confidence"]) found[layer] &&= await picture(found[layer]);
        if (signal.aborted) return;
        this.preview = { ...found, quality, kept: found.confidence ? found : this.preview?.kept }; // a first one has no confidence
        this.phase = quality;
      }
    } catch (error) {
      if (signal.aborted) return;
      if (error instanceof Offline) this.image.version = null; // so that it is tried again
      else this.problems.preview = error.message;
    }
    if (!this.settled) Object.assign(this, { preview: null, phase: "none" });
    this.page.changed();
  }
}
