// The log slider for λ: thresholds above it, and below it the count and the plateaus.

const INSET = 9; // Half the thumb, so that the axis and the thumb's centre agree.
const TRACK = 44;
const STRIP_TOP = 58;
const TICK_ROOM = 16;

class LambdaSlider {
  constructor(signal, onMove) {
    this.input = make("input.repsel-range", { type: "range", min: 0, max: 1, step: "any" });
    this.input.setAttribute("aria-label", "lambda");
    this.input.oninput = () => onMove(this.lamAt(this.input.valueAsNumber));
    this.labels = make("div.repsel-marks");
    this.surface = new Surface(
      ".repsel-strip",
      signal,
      (c) => this.paint(c),
      (c) => this.paintThumb(c),
    );
    this.element = make(
      "div.repsel-lambda-slider",
      {},
      this.surface.element,
      this.labels,
      this.input,
    );
    const jump = (event) => {
      if (event.buttons !== 1) return;
      this.surface.element.setPointerCapture(event.pointerId);
      const share = (this.surface.pointer(event)[0] - INSET) / (this.surface.width - 2 * INSET);
      onMove(this.lamAt(clamp(share, 0, 1)));
    };
    this.surface.element.onpointerdown = this.surface.element.onpointermove = jump;
  }

  lamAt(share) {
    const [low, high] = this.frame.range;
    return rounded(low * (high / low) ** share, 4);
  }

  shareAt(lam) {
    const [low, high] = this.frame.range;
    return Math.log(lam / low) / Math.log(high / low);
  }

  xAt(lam) {
    return INSET + this.shareAt(lam) * (this.surface.width - 2 * INSET);
  }

  yAt(count) {
    const bottom = this.surface.height - TICK_ROOM - 5;
    return bottom - (Math.log(Math.max(count, 1)) / Math.log(this.most)) * (bottom - STRIP_TOP - 4);
  }

  show(frame) {
    const axis = JSON.stringify([frame.range, frame.marks, frame.strip]);
    this.frame = frame;
    this.most = Math.max(frame.n_rows, 2);
    this.element.classList.toggle("repsel-idle", frame.k !== null);
    if (axis !== this.axis) {
      this.labels.replaceChildren(...frame.marks.map((mark) => this.labelOf(mark)));
      this.surface.repaint();
    }
    this.axis = axis;
    this.surface.rehighlight();
  }

  showLam(lam) {
    if (this.lamAt(this.input.valueAsNumber) !== lam) this.input.value = this.shareAt(lam);
    this.input.setAttribute("aria-valuetext", numberText(lam));
  }

  showStrip(strip) {
    this.strip = strip;
    this.surface.repaint();
  }

  labelOf({ name, lam, source, meaning }) {
    const symbol = make("span", {}, "λ", make("sub", {}, name), ` ${numberText(lam)}`);
    const title = lam > 0 ? meaning : "not positive, so it guarantees nothing here";
    const label = make("div", { title }, symbol, make("small", {}, source));
    label.classList.toggle("repsel-void", lam < this.frame.range[0]);
    return label;
  }

  paint(context) {
    const { theme } = this.surface;
    Object.assign(context, { font: `10px ${theme.font}`, textAlign: "center", lineWidth: 1 });
    this.paintTicks(context);
    // The counts of an earlier problem stay, faded, until those of this one arrive.
    context.globalAlpha = this.strip.serial === this.frame.strip ? 1 : 0.25;
    this.paintCounts(context);
    context.globalAlpha = 1;
    this.paintMarks(context);
  }

  paintTicks(context) {
    const { theme, width, height } = this.surface;
    const floor = height - TICK_ROOM + 0.5;
    Object.assign(context, { strokeStyle: theme.rule, fillStyle: theme.faint });
    line(context, [INSET, floor], [width - INSET, floor]);
    const [first, last] = this.frame.range.map(Math.log10);
    const step = Math.ceil(((last - first) * 60) / width);
    for (let power = Math.floor(first); power <= last; power += step) {
      for (const digit of last - first < 2.5 ? [1, 2, 5] : [1]) {
        const x = Math.round(this.xAt(digit * 10 ** power)) + 0.5;
        if (x < INSET || x > width - INSET) continue;
        line(context, [x, floor], [x, floor + 3]);
        context.fillText(numberText(digit * 10 ** power), clamp(x, 16, width - 16), height - 2);
      }
    }
    context.textAlign = "left";
    context.fillText("representatives", INSET + 12, floor - 5);
    context.textAlign = "center";
  }

  paintCounts(context) {
    const { theme, height } = this.surface;
    const [floor, alpha] = [height - TICK_ROOM, context.globalAlpha];
    context.fillStyle = context.strokeStyle = theme.accent;
    for (const [low, high, count] of this.strip.plateaus) {
      const [left, right] = [this.xAt(low), this.xAt(high)];
      context.globalAlpha = 0.16 * alpha;
      context.fillRect(left, STRIP_TOP, right - left, floor - STRIP_TOP);
      context.globalAlpha = alpha;
      const y = this.yAt(count);
      if (right - left > 12)
        context.fillText(count, (left + right) / 2, y + (y < STRIP_TOP + 18 ? 14 : -7));
    }
    const corners = this.strip.counts.map(([lam, count]) => [this.xAt(lam), this.yAt(count)]);
    if (corners.length < 2) return;
    Object.assign(context, { lineWidth: 1.5, lineJoin: "round" });
    context.beginPath();
    for (const corner of corners) context.lineTo(...corner);
    context.stroke();
    context.lineTo(corners.at(-1)[0], floor);
    context.lineTo(corners[0][0], floor);
    context.globalAlpha = 0.06 * alpha;
    context.fill();
  }

  /** Push the labels apart, and join each to its place on the axis. */
  paintMarks(context) {
    const { theme, width, height } = this.surface;
    const labels = [...this.labels.children];
    context.fillStyle = theme.faint;
    context.fillText(this.frame.note, width / 2, TRACK - 18);
    const widths = labels.map((label) => label.offsetWidth + 12);
    const xs = this.frame.marks.map(({ lam }) =>
      lam >= this.frame.range[0] ? this.xAt(lam) : null,
    );
    let edge = 0;
    const lefts = xs.map((x, at) => {
      const left = Math.max((x ?? 0) - widths[at] / 2, edge);
      edge = left + widths[at];
      return left;
    });
    edge = width;
    for (let at = lefts.length - 1; at >= 0; at--)
      edge = lefts[at] = Math.min(lefts[at], edge - widths[at]);
    Object.assign(context, { strokeStyle: theme.faint, lineWidth: 1 });
    xs.forEach((x, at) => {
      labels[at].style.left = `${lefts[at] + 6}px`;
      if (x === null) return;
      x = Math.round(x) + 0.5;
      context.setLineDash([]);
      line(
        context,
        [clamp(x, lefts[at] + 10, lefts[at] + widths[at] - 10), TRACK - 15],
        [x, TRACK - 7],
      );
      line(context, [x, TRACK - 7], [x, TRACK + 7]);
      context.setLineDash([2, 3]);
      line(context, [x, TRACK + 9], [x, height - TICK_ROOM]);
    });
  }

  paintThumb(context) {
    if (this.frame.k !== null) return;
    const { theme, height } = this.surface;
    const [x, y] = [this.xAt(this.frame.lam), this.yAt(this.frame.rows.length)];
    context.strokeStyle = context.fillStyle = theme.accent;
    line(context, [x, TRACK], [x, height - TICK_ROOM]);
    context.beginPath();
    circle(context, x, y, 3.5);
    context.fill();
  }
}
