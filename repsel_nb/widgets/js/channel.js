// The conversation with the kernel, in which the last move wins and no queue builds up.

const ARRAYS = { int8: Int8Array, int32: Int32Array, float32: Float32Array, float64: Float64Array };
// After this long without an answer, one more move is sent, which cuts the slow solve short.
const PATIENCE_MS = 250;
const BLINK_MS = 300;

/** A trait's fields, with those that `packed` in wire.py made turned into typed arrays. */
function unpack(fields) {
  const entries = Object.entries(fields).map(([name, value]) => {
    if (!value?.dtype) return [name, value];
    const { buffer, byteOffset, byteLength } = value.bytes;
    return [name, new ARRAYS[value.dtype](buffer.slice(byteOffset, byteOffset + byteLength))];
  });
  return Object.fromEntries(entries);
}

class Channel {
  constructor(model, element, status) {
    Object.assign(this, { model, element, status });
    this.sent = new Map(); // By token, the changes that await their answer: two at most.
    this.waiting = null; // The changes made since, merged.
    this.ending = new AbortController();
    this.signal = this.ending.signal;
  }

  /** Show the present state and follow it. Returns what ends the view. */
  start(onFrame, onTip) {
    this.watch("_frame", (frame) => {
      for (const token of frame.answered ?? []) this.sent.delete(token);
      this.flush();
      this.status.show(frame);
      onFrame(frame);
    });
    this.watch("_tip", onTip);
    this.watch("_activity", () => this.showBusy());
    this.listen("msg:custom", ({ type }) => {
      if (type !== "seen") return;
      const next = this.nextHover;
      this.isHoverSent = false;
      this.nextHover = undefined;
      if (next !== undefined) this.hover(next);
    });
    this.model.send({ type: "ready" });
    return () => this.ending.abort();
  }

  listen(event, callback) {
    this.model.on(event, callback);
    this.signal.addEventListener("abort", () => this.model.off(event, callback));
  }

  watch(trait, callback) {
    const show = () => callback(unpack(this.model.get(trait)));
    this.listen(`change:${trait}`, show);
    show();
  }

  /** The changes not yet answered, so that controls do not jump back to an older answer. */
  get ahead() {
    return Object.assign({}, ...this.sent.values(), this.waiting);
  }

  change(changes) {
    this.waiting = { ...this.waiting, ...changes };
    this.flush();
  }

  flush() {
    clearTimeout(this.timer);
    if (this.waiting && this.sent.size < 2) {
      const wait = this.sent.size ? this.sentAt + PATIENCE_MS - performance.now() : 0;
      if (wait > 0) this.timer = setTimeout(() => this.flush(), wait);
      else this.send();
    }
    this.showBusy();
  }

  send() {
    const [token, changes] = [newToken(), this.waiting];
    this.sent.set(token, changes);
    this.sentAt = performance.now();
    this.waiting = null;
    this.model.send({ type: "change", token, changes });
  }

  hover(place) {
    if (this.isHoverSent) {
      this.nextHover = place;
    } else {
      this.isHoverSent = true;
      this.model.send({ type: "hover", place });
    }
  }

  /** Only a solve that outlasts a blink is announced, so that quick ones cause no flicker. */
  showBusy(isOverdue = this.element.classList.contains("repsel-busy")) {
    const { busy, gap } = this.model.get("_activity");
    const isBusy = Boolean(
      busy || this.sent.size || this.waiting || this.model.get("_frame").is_draft,
    );
    if (isBusy) this.blink ??= setTimeout(() => this.showBusy(true), BLINK_MS);
    else this.blink = clearTimeout(this.blink);
    this.element.setAttribute("aria-busy", isBusy);
    this.element.classList.toggle("repsel-busy", isBusy && isOverdue);
    this.status.showBusy(isBusy && isOverdue, gap);
  }
}
