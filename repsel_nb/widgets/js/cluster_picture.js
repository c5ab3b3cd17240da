// What the points and the graph share: nodes in clusters, to hover, click, walk through and zoom.

/**
 * A subclass paints, and provides `heads` (each cluster's own node), `frame.labels` (each node's
 * cluster, or -1), `pixels` and `pick(place)`.
 */
class ClusterPicture {
  /** `actions` has hover(node) and choose(node). */
  constructor(selector, margin, signal, actions, { label, help }) {
    this.actions = actions;
    this.surface = new Surface(
      selector,
      signal,
      (context) => this.paint(context),
      (context) => this.highlight(context),
    );
    this.camera = new Camera(this.surface, margin);
    this.tooltip = new Tooltip(this.surface.element);
    this.pointed = null; // The node under this view's own pointer or keyboard cursor.
    this.tip = {};
    onGestures(this.surface, {
      hover: (place) => this.point(place && this.pick(place)),
      grab: (place, event) => this.grab(this.pick(place), event.shiftKey),
    });
    this.surface.element.ondblclick = () => this.pointed === null && this.camera.reset();
    this.surface.onKeys(
      `${label}. Left and right go through the clusters, up and down through one of them. ` +
        `Plus, minus and zero zoom. ${help}`,
      {
        ArrowLeft: (event) => this.arrow(-1, 0, event),
        ArrowRight: (event) => this.arrow(1, 0, event),
        ArrowUp: (event) => this.arrow(0, -1, event),
        ArrowDown: (event) => this.arrow(0, 1, event),
        Enter: () => actions.choose(this.pointed),
        Escape: () => {
          this.point(null);
          actions.choose(null);
        },
        ...this.camera.keys(() =>
          this.pointed === null ? null : placeOf(this.pixels, this.pointed),
        ),
      },
    );
  }

  /** The node to stand out, whether it is pointed at here, in a list or from Python. */
  get highlighted() {
    const node = this.pointed ?? this.tip.node ?? null;
    return node < this.pixels.length / 2 ? node : null;
  }

  showTip(tip) {
    this.tip = tip;
    this.surface.rehighlight();
  }

  /** Show the tooltip at the place that `locate` gives for the node under the pointer. */
  explain(locate) {
    if (this.pointed === null || !locate) this.tooltip.hide();
    else if (this.tip.node === this.pointed) this.tooltip.show(this.tip, locate(this.pointed));
  }

  point(node) {
    if (node === this.pointed) return;
    this.pointed = node;
    this.surface.element.style.cursor = node === null ? "" : "pointer";
    if (node === null) this.tip = {};
    this.actions.hover(node);
    this.surface.rehighlight();
  }

  grab(node) {
    return {
      click: () => this.actions.choose(node),
      drag: (across, down) => this.camera.pan(across, down),
    };
  }

  /** The nodes of no cluster are visited as one more, after the last. */
  arrow(across, down) {
    const clusters = [...this.heads.keys(), ...(this.frame.labels.includes(-1) ? [-1] : [])];
    const cluster = this.clusterOf(this.pointed);
    if (down) return this.point(stepThrough(this.membersOf(cluster ?? clusters[0]), this.pointed, down));
    const next = stepThrough(clusters, cluster, across);
    this.point(this.heads[next] ?? this.frame.labels.indexOf(-1));
  }

  clusterOf(node) {
    const own = this.heads.indexOf(node);
    return own >= 0 ? own : this.frame.labels[node];
  }

  membersOf(cluster) {
    const members = [];
    this.frame.labels.forEach((label, node) => label === cluster && members.push(node));
    return members;
  }
}

/** Write each [title, x, y] above its place. One that would cover another is left to the list. */
function paintTitles(context, surface, titles) {
  Object.assign(context, { fillStyle: surface.theme.ink, font: `bold 11px ${surface.theme.font}` });
  Object.assign(context, { textAlign: "center", textBaseline: "bottom" });
  const taken = [];
  for (const [title, x, y] of titles) {
    const half = context.measureText(title).width / 2;
    const middle = clamp(x, half + 2, surface.width - half - 2);
    const covers = ([a, b, reach]) => Math.abs(a - middle) < half + reach && Math.abs(b - y) < 12;
    if (x < 0 || x > surface.width || taken.some(covers)) continue;
    taken.push([middle, y, half]);
    plainText(context, surface, title, middle, y);
  }
}
