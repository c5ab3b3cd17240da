// The graph of SEC clusters: eigen-items as circles, the others as boxes.

const GLIDE_MS = 220;
const MAX_GLIDING = 1500;
const MAX_TITLES = 12; // With more clusters, their names would cover their neighbours.
const MAX_ENLARGED = 40; // So few circles stay large enough to find, however many boxes there are.
const LARGEST_UNIT = 64; // Pixels between neighbours, unless the reader zooms in.
const [SMALLEST_FONT, SMALLEST_NAME_FONT, LARGEST_FONT] = [5, 8, 13];

class GraphPicture extends ClusterPicture {
  constructor(signal, actions) {
    super(".repsel-graph", 12, signal, actions, {
      label: "Graph",
      help: "Enter shows the cluster's answers, and Escape hides them.",
    });
  }

  /** Nodes glide from where they are to their new places, so that the eye can follow them. */
  show(stage, frame) {
    const isSameSide = stage.side === this.stage?.side;
    const mayGlide =
      frame.labels.length <= MAX_GLIDING && !matchMedia("(prefers-reduced-motion)").matches;
    const hasMoved = isSameSide && this.xy?.some((value, at) => value !== frame.xy[at]);
    this.glide = hasMoved && mayGlide ? { from: this.xy, since: performance.now() } : null;
    if (!isSameSide) {
      this.pointed = null;
      this.camera.reset();
    }
    Object.assign(this, { stage, frame, heads: Array.from(frame.heads) });
    this.surface.repaint();
  }

  pick(place) {
    if (!this.pixels) return null;
    const reach = Math.max(0.6 * this.camera.scale, 6);
    return (
      nearest(this.pixels, this.heads, place, reach) ??
      nearest(this.pixels, this.frame.labels.keys(), place, reach)
    );
  }

  isEigen(node) {
    return this.heads[this.frame.labels[node]] === node;
  }

  paint(context) {
    const { frame, glide, camera } = this;
    const done = glide ? Math.min((performance.now() - glide.since) / GLIDE_MS, 1) : 1;
    this.xy =
      done < 1 ? frame.xy.map((to, at) => to + (glide.from[at] - to) * (1 - done) ** 3) : frame.xy;
    if (done < 1) this.surface.repaint();
    this.surface.element.toggleAttribute("data-gliding", done < 1);
    camera.frame(this.xy, 0.7);
    this.pixels = camera.project(this.xy);
    this.unit = Math.min(camera.scale, LARGEST_UNIT * Math.max(camera.zoom, 1));

    this.paintPart(context, () => true);
    if (frame.focused_cluster !== null) {
      veil(context, this.surface);
      this.paintPart(context, (node) => frame.labels[node] === frame.focused_cluster);
    }
    if (this.heads.length <= MAX_TITLES) this.nameClusters(context);
  }

  /** The nodes that pass a test, and the edges between them. */
  paintPart(context, isIn) {
    const { edges, is_main, labels } = this.frame;
    context.strokeStyle = this.surface.theme.faint;
    is_main.forEach((isMain, edge) => {
      context.globalAlpha = isMain ? 0.75 : 0.25;
      if (isIn(edges[2 * edge]) && isIn(edges[2 * edge + 1])) this.paintEdge(context, edge);
    });
    context.globalAlpha = 1;
    const boxes = [...labels.keys()].filter((node) => !this.isEigen(node));
    for (const node of [...boxes, ...this.heads].filter(isIn)) this.paintNode(context, node);
  }

  /** Each eigen-item's name above its cluster, where it hides no node. */
  nameClusters(context) {
    const { pixels, surface, frame } = this;
    const tops = this.heads.map((node) => pixels[2 * node + 1]);
    const counts = this.heads.map(() => 0);
    frame.labels.forEach((cluster, node) => {
      if (cluster < 0) return;
      tops[cluster] = Math.min(tops[cluster], pixels[2 * node + 1]);
      counts[cluster]++;
    });
    const largestFirst = [...counts.keys()].sort((a, b) => counts[b] - counts[a]);
    const titles = largestFirst.map((cluster) => {
      const head = this.heads[cluster];
      return [this.stage.titles[head], pixels[2 * head], tops[cluster] - 0.5 * this.unit];
    });
    paintTitles(context, surface, titles);
  }

  paintEdge(context, edge) {
    const { edges, widths } = this.frame;
    context.lineWidth = Math.max(Math.min(this.unit, 40) * widths[edge], 0.3);
    line(context, placeOf(this.pixels, edges[2 * edge]), placeOf(this.pixels, edges[2 * edge + 1]));
  }

  /** Returns its width. */
  paintNode(context, node) {
    const { frame, stage, unit, surface } = this;
    const [x, y] = placeOf(this.pixels, node);
    const [fill, ink] = frame.fills[frame.shades[node]];
    const isEigen = this.isEigen(node);
    const least = isEigen && this.heads.length <= MAX_ENLARGED ? 11 : 0;
    const size = Math.max(stage.sizes[isEigen ? 0 : 1] * unit, least);
    if (Math.min(x, y, surface.width - x, surface.height - y) < -size) return size;
    context.fillStyle = fill;
    context.beginPath();
    if (isEigen) context.arc(x, y, size / 2, 0, TURN);
    else context.roundRect(x - size / 2, y - size / 2, size, size, size / 8);
    context.fill();
    Object.assign(context, { strokeStyle: surface.theme.ink, lineWidth: clamp(size / 16, 0.5, 2) });
    if (isEigen) context.stroke();
    Object.assign(context, { fillStyle: ink, textAlign: "center", textBaseline: "middle" });
    this.paintName(context, node, x, y, (isEigen ? 0.8 : 0.96) * size);
    return size;
  }

  /** The whole name if the node has room for it, or else its short tag. */
  paintName(context, node, x, y, room) {
    const { font } = this.surface.theme;
    for (let size = LARGEST_FONT; size >= SMALLEST_NAME_FONT && room > 24; size--) {
      context.font = `${size}px ${font}`;
      const lines = wrapped(context, this.stage.names[node], room, Math.floor(room / size / 1.15));
      if (!lines) continue;
      const top = y - ((lines.length - 1) * size * 1.15) / 2;
      return lines.forEach((text, at) => context.fillText(text, x, top + at * size * 1.15));
    }
    const tag = this.stage.tags[node];
    const size = Math.min(Math.floor((2 * room) / (0.55 * Math.max(tag.length, 2.5))) / 2, 13);
    if (size < SMALLEST_FONT) return;
    context.font = `${size}px ${font}`;
    context.fillText(tag, x, y + 0.5, room);
  }

  /** The hovered node, with every edge that is shown for it. */
  highlight(context) {
    const { frame, pixels, highlighted: node } = this;
    this.explain((at) => placeOf(pixels, at));
    if (node === null) return;
    const neighbours = new Set();
    context.strokeStyle = this.surface.theme.ink;
    frame.edges.forEach((end, at) => {
      if (end !== node) return;
      this.paintEdge(context, at >> 1);
      neighbours.add(frame.edges[at ^ 1]);
    });
    for (const neighbour of neighbours) this.paintNode(context, neighbour);
    const radius = this.paintNode(context, node) * (this.isEigen(node) ? 0.5 : 0.7) + 3;
    ring(context, placeOf(pixels, node), radius, this.surface.theme.ink);
  }
}

/** Up to `most` lines no wider than `width`, with no word split, or null if there are none. */
function wrapped(context, text, width, most) {
  const lines = [""];
  const fits = (words) => context.measureText(words.trim()).width <= width;
  // Chinese and Japanese have no spaces, and may break after any character.
  for (const word of text.split(/(?<=[\s_\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}])/u)) {
    if (fits(lines.at(-1) + word)) lines[lines.length - 1] += word;
    else if (!fits(word) || lines.push(word) > most) return null;
  }
  return lines.map((words) => words.trim());
}
