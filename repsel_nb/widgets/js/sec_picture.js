// The graph of SEC clusters: eigen-items as circles, the others as boxes.

const GLIDE_MS = 220;
const MAX_GLIDING = 1500;
const MAX_TAGS = 40;
const SMALLEST_FONT = 6.5;

class GraphPicture {
  /** `actions` has hover(node) and choose(node). */
  constructor(signal, actions) {
    this.actions = actions;
    this.surface = new Surface(
      ".repsel-graph",
      signal,
      (c) => this.paint(c),
      (c) => this.highlight(c),
    );
    this.camera = new Camera(this.surface, 6);
    this.tooltip = new Tooltip(this.surface.element);
    this.pointed = null;
    this.tip = {};
    onGestures(this.surface, {
      hover: (place) => this.point(place && this.pick(place)),
      grab: (place) => ({
        click: () => actions.choose(this.pick(place)),
        drag: (across, down) => this.camera.pan(across, down),
      }),
    });
    this.surface.element.ondblclick = () => this.pointed === null && this.camera.reset();
    const leader = () => this.frame.leaders[this.pointed];
    const sideways = (step) => () => this.point(stepThrough(this.eigen, leader(), step));
    const within = (step) => () => {
      const own = leader() ?? this.eigen[0] ?? -1;
      const members = [...this.frame.leaders.keys()].filter(
        (node) => this.frame.leaders[node] === own,
      );
      this.point(stepThrough(members, this.pointed, step));
    };
    this.surface.onKeys(
      "Graph. Left and right go through the eigen-items, up and down through a cluster. " +
        "Enter lists the cluster, and plus, minus and zero zoom.",
      {
        ArrowLeft: sideways(-1),
        ArrowRight: sideways(1),
        ArrowUp: within(-1),
        ArrowDown: within(1),
        Enter: () => actions.choose(this.pointed),
        Escape: () => actions.choose(null),
        ...this.camera.keys(() =>
          this.pointed === null ? null : placeOf(this.pixels, this.pointed),
        ),
      },
    );
  }

  /** Nodes glide from where they are to their new places, so that the eye can follow them. */
  show(frame) {
    const isSameSide = frame.side === this.frame?.side;
    const mayGlide =
      frame.leaders.length <= MAX_GLIDING && !matchMedia("(prefers-reduced-motion)").matches;
    const hasMoved = isSameSide && this.xy?.some((value, at) => value !== frame.xy[at]);
    this.glide = hasMoved && mayGlide ? { from: this.xy, since: performance.now() } : null;
    if (!isSameSide) this.pointed = null;
    this.frame = frame;
    this.eigen = [...frame.leaders.keys()].filter((node) => frame.leaders[node] === node);
    this.labels = abridged(frame.names);
    this.surface.repaint();
  }

  showTip(tip) {
    this.tip = tip;
    this.surface.rehighlight();
  }

  pick(place) {
    if (!this.pixels) return null;
    const reach = Math.max(0.6 * this.camera.scale, 6);
    return (
      nearest(this.pixels, this.eigen, place, reach) ??
      nearest(this.pixels, this.frame.leaders.keys(), place, reach)
    );
  }

  point(node) {
    if (node === this.pointed) return;
    this.pointed = node;
    this.surface.element.style.cursor = node === null ? "" : "pointer";
    if (node === null) this.tip = {};
    this.actions.hover(node);
    this.surface.rehighlight();
  }

  paint(context) {
    const { frame, glide } = this;
    const done = glide ? Math.min((performance.now() - glide.since) / GLIDE_MS, 1) : 1;
    this.xy =
      done < 1 ? frame.xy.map((to, at) => to + (glide.from[at] - to) * (1 - done) ** 3) : frame.xy;
    if (done < 1) this.surface.repaint();
    this.surface.element.toggleAttribute("data-gliding", done < 1);
    this.camera.frame(this.xy, 0.9);
    this.pixels = this.camera.project(this.xy);
    this.unit = Math.min(this.camera.scale, 64);

    this.paintPart(context, () => true);
    if (frame.cluster) {
      veil(context, this.surface);
      this.paintPart(context, (node) => frame.leaders[node] === frame.cluster.items[0]);
    }
  }

  /** The nodes that pass a test, and the edges between them. */
  paintPart(context, isIn) {
    const { edges, is_main, leaders } = this.frame;
    context.strokeStyle = this.surface.theme.faint;
    is_main.forEach((isMain, edge) => {
      context.globalAlpha = isMain ? 0.75 : 0.25;
      if (isIn(edges[2 * edge]) && isIn(edges[2 * edge + 1])) this.paintEdge(context, edge);
    });
    context.globalAlpha = 1;
    const boxes = [...leaders.keys()].filter((node) => leaders[node] !== node);
    for (const node of [...boxes, ...this.eigen].filter(isIn)) this.paintNode(context, node);
  }

  paintEdge(context, edge) {
    const { edges, widths } = this.frame;
    context.lineWidth = Math.max(Math.min(this.unit, 40) * widths[edge], 0.3);
    line(context, placeOf(this.pixels, edges[2 * edge]), placeOf(this.pixels, edges[2 * edge + 1]));
  }

  /** Returns its width. */
  paintNode(context, node) {
    const {
      frame,
      unit,
      surface: { theme },
    } = this;
    const [x, y] = placeOf(this.pixels, node);
    const [fill, ink] = frame.fills[frame.shades[node]];
    const isEigen = frame.leaders[node] === node;
    const isTagged = isEigen && this.eigen.length <= MAX_TAGS;
    const size = isEigen
      ? Math.max(frame.sizes[0] * unit, isTagged ? 11 : 0)
      : frame.sizes[1] * unit;
    context.fillStyle = fill;
    context.beginPath();
    if (isEigen) context.arc(x, y, size / 2, 0, TURN);
    else context.roundRect(x - size / 2, y - size / 2, size, size, size / 8);
    context.fill();
    Object.assign(context, { strokeStyle: theme.ink, lineWidth: clamp(size / 16, 0.5, 2) });
    if (isEigen) context.stroke();

    const label = this.labels[node];
    if (!label) return size;
    const room = (isEigen ? 0.85 : 0.94) * size;
    const fontSize = Math.min(Math.floor((2 * room) / (0.6 * Math.max(label.length, 3))) / 2, 13);
    Object.assign(context, { textAlign: "center", textBaseline: "middle" });
    if (fontSize >= SMALLEST_FONT) {
      Object.assign(context, {
        fillStyle: ink,
        font: `${isEigen ? "bold " : ""}${fontSize}px ${theme.font}`,
      });
      context.fillText(label, x, y + 0.5, room);
    } else if (isTagged) {
      const name =
        frame.names[node].length > 28 ? `${frame.names[node].slice(0, 27)}…` : frame.names[node];
      Object.assign(context, { font: `bold 11px ${theme.font}`, fillStyle: theme.ink });
      Object.assign(context, { strokeStyle: theme.paper, lineWidth: 4, lineJoin: "round" });
      context.strokeText(name, x, y + size / 2 + 8);
      context.fillText(name, x, y + size / 2 + 8);
    }
    return size;
  }

  /** The hovered node, with every edge that is shown for it. */
  highlight(context) {
    const {
      frame,
      pixels,
      surface: { theme },
    } = this;
    const node = this.pointed ?? this.tip.node;
    if (this.pointed === null) this.tooltip.hide();
    if (node === undefined || node >= frame.leaders.length) return;
    const neighbours = new Set();
    context.strokeStyle = theme.ink;
    frame.edges.forEach((end, at) => {
      if (end !== node) return;
      this.paintEdge(context, at >> 1);
      neighbours.add(frame.edges[at ^ 1]);
    });
    for (const neighbour of neighbours) this.paintNode(context, neighbour);
    const size = this.paintNode(context, node);
    ring(
      context,
      placeOf(pixels, node),
      size * (frame.leaders[node] === node ? 0.5 : 0.7) + 3,
      theme.accent,
    );
    if (this.pointed === this.tip.node) this.tooltip.show(this.tip, placeOf(pixels, node));
  }
}

/** Names that are all one stem and a number, such as "Question 12", go by the number. */
function abridged(names) {
  const stem = names[0]?.match(/^\D*/)[0];
  const isNumbered = (name) => name.startsWith(stem) && /^\d+$/.test(name.slice(stem.length));
  return stem && names.every(isNumbered) ? names.map((name) => name.slice(stem.length)) : names;
}
