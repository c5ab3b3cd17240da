// Z as a heat map with its blocks outlined.

const GUTTER = 20; // Room for the axes' names, at the left and the bottom.
const THINNEST_ROW = 3;

class ZPicture {
  constructor(signal, onHover) {
    this.surface = new Surface(
      ".repsel-matrix",
      signal,
      (c) => this.paint(c),
      (c) => this.highlight(c),
    );
    this.tooltip = new Tooltip(this.surface.element);
    this.tip = {};
    const point = (place) => {
      if (!place && !this.isPointed) return;
      this.isPointed = Boolean(place);
      onHover(place);
      this.surface.rehighlight();
    };
    onGestures(this.surface, {
      hover: (pixel) => point(pixel && this.placeAt(pixel)),
      grab: () => ({}),
    });
    // Sideways, the cursor follows the nonzero entries.
    const step = (down, across) => () => {
      const [height, width] = this.frame.shape;
      const top = clamp((this.tip.top ?? 0) + down, 0, height - 1);
      point([top, clamp((this.tip.left ?? -1) + across, 0, width - 1), across ? height : 0, 0]);
    };
    this.surface.onKeys("The matrix Z. The arrow keys go through its entries.", {
      ArrowLeft: step(0, -1),
      ArrowRight: step(0, 1),
      ArrowUp: step(-1, 0),
      ArrowDown: step(1, 0),
      Escape: () => point(null),
    });
  }

  /** Pixels per row and per column. */
  get cell() {
    const [height, width] = this.frame.shape;
    return [
      (this.surface.height - GUTTER) / Math.max(height, 1),
      (this.surface.width - GUTTER) / width,
    ];
  }

  /** Row and column under a pixel, and how many of each lie within a few pixels of it. */
  placeAt([x, y]) {
    const [tall, wide] = this.cell;
    return [y / tall, (x - GUTTER) / wide, 5 / tall, 2 / wide].map(Math.floor);
  }

  /** A box of entries as x, y, width and height on whole pixels, no smaller than given. */
  rectangle([left, top, right, bottom], narrowest = 0, thinnest = 0) {
    const [tall, wide] = this.cell;
    const stretch = (from, to, least, limit) => {
      const size = Math.max(Math.round(to) - Math.round(from), least);
      return [
        clamp(Math.round(to - from >= least ? from : (from + to - size) / 2), 0, limit - size),
        size,
      ];
    };
    const [x, width] = stretch(left * wide, right * wide, narrowest, this.surface.width - GUTTER);
    const [y, height] = stretch(top * tall, bottom * tall, thinnest, this.surface.height - GUTTER);
    return [GUTTER + x, y, width, height];
  }

  paint(context) {
    const {
      frame,
      surface: { theme, width, height },
    } = this;
    const box = (boxes, at) => boxes.subarray(4 * at, 4 * at + 4);
    context.strokeStyle = theme.rule;
    context.strokeRect(GUTTER + 0.5, 0.5, width - GUTTER - 1, height - GUTTER - 1);
    frame.block_hues.forEach((hue, at) => {
      const [x, y, across, down] = this.rectangle(box(frame.blocks, at));
      if (!down) return;
      context.fillStyle = context.strokeStyle = frame.palette.at(hue);
      context.globalAlpha = 0.13;
      context.fillRect(x, y, across, down);
      context.globalAlpha = 0.7;
      context.strokeRect(x + 0.5, y + 0.5, across - 1, down - 1);
    });
    frame.run_hues.forEach((hue, at) => {
      context.fillStyle = frame.palette.at(hue);
      context.globalAlpha = frame.run_opacities[at];
      context.fillRect(...this.rectangle(box(frame.runs, at), 1, THINNEST_ROW));
    });

    Object.assign(context, { globalAlpha: 1, fillStyle: theme.faint, textAlign: "center" });
    context.font = `11px ${theme.font}`;
    const whole = [0, 0, frame.shape[1], Math.max(frame.shape[0], 1)];
    const names = frame.block_names.length
      ? frame.block_names.map((name, at) => [name, name, box(frame.blocks, at)])
      : [
          [
            `${frame.shape[1].toLocaleString("en")} targets j: who is stood for`,
            `${frame.shape[0].toLocaleString("en")} rows i: who stands for them`,
            whole,
          ],
        ];
    for (const [below, beside, entries] of names) {
      const [x, y, across, down] = this.rectangle(entries);
      const fitted = (text, room) =>
        context.measureText(text).width <= room ? text : `${text.slice(0, room / 9)}…`;
      context.fillText(fitted(below, across), x + across / 2, height - 6);
      context.save();
      context.rotate(-TURN / 4);
      context.fillText(fitted(beside, down), -y - down / 2, GUTTER - 7);
      context.restore();
    }
  }

  highlight(context) {
    const {
      tip,
      frame,
      surface: { theme },
    } = this;
    this.tooltip.hide();
    if (tip.left === undefined) return;
    const [top, left] = [tip.top ?? 0, tip.left];
    Object.assign(context, { fillStyle: theme.ink, strokeStyle: theme.ink, globalAlpha: 0.16 });
    context.fillRect(...this.rectangle([left, 0, left + 1, frame.shape[0]], 1));
    if (tip.top === null) return;
    context.fillRect(...this.rectangle([0, top, frame.shape[1], top + 1], 0, 1));
    const [x, y, across, down] = this.rectangle([left, top, left + 1, top + 1], 8, 8);
    Object.assign(context, { globalAlpha: 1, lineWidth: 1.5 });
    context.strokeRect(x, y, across, down);
    if (this.isPointed) this.tooltip.show(tip, [x + across / 2, y + down / 2]);
  }
}

function render({ model, el }) {
  const heading = new Heading();
  const channel = new Channel(model, el, heading);
  const picture = new ZPicture(channel.signal, (place) => channel.hover(place));
  el.append(picture.surface.element, heading.element);
  channel.watch("frame", (frame) => {
    heading.show(frame);
    picture.frame = frame;
    picture.surface.repaint();
  });
  channel.watch("tip", (tip) => {
    picture.tip = tip;
    picture.surface.rehighlight();
  });
  return channel.start();
}

export default { render };
