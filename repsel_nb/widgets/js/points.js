// The points in the colours of their representatives: hover, click, drag and zoom.

const THUMBNAIL = 30;
// Beyond this many, points are small squares, which are several times quicker to fill.
const MAX_ROUND_POINTS = 12000;

class Points extends ClusterPicture {
  /** `actions` has hover(point), choose(point) and move(xy). */
  constructor(signal, actions) {
    super(".repsel-points", 22, signal, actions, {
      label: "Points",
      help: "Enter keeps or bans, and Shift with an arrow moves.",
    });
    this.images = new Map();
  }

  /** While points are being moved, the places here are newer than the kernel's. */
  show(stage, frame, isMoving) {
    if (!isMoving && !this.isDragging) {
      this.xy = stage.xy.slice();
      this.camera.frame(this.xy);
    }
    Object.assign(this, { stage, frame });
    this.heads = Array.from(frame.rows, (row) => stage.first_row + row);
    this.images = new Map(
      frame.thumbnails.map((image) => [image, this.images.get(image) ?? this.load(image)]),
    );
    this.thumbnails = frame.thumbnails.map((image) => this.images.get(image));
    this.surface.repaint();
  }

  get thumbnailSize() {
    return [THUMBNAIL / this.frame.aspect ** 0.5, THUMBNAIL * this.frame.aspect ** 0.5];
  }

  load(src) {
    return make("img", { src, onload: () => this.surface.rehighlight() });
  }

  // Gestures.

  pick(place) {
    if (!this.pixels) return null;
    const reach = this.thumbnails.length ? THUMBNAIL / 2 + 2 : this.frame.radii[1] + 1;
    const all = new Int8Array(this.xy.length / 2).keys();
    const cluster = nearest(this.seats, this.heads.keys(), place, reach);
    return this.heads[cluster] ?? nearest(this.pixels, all, place, 12);
  }

  grab(point, withGroup) {
    const { click, drag: pan } = super.grab(point);
    if (point === null || !this.stage.is_movable) return { click, drag: pan };
    const keys = this.stage.groups ?? this.frame.labels;
    const moved = withGroup ? [...keys.keys()].filter((at) => keys[at] === keys[point]) : [point];
    const drag = (across, down) => {
      this.isDragging = true;
      this.move(moved, across, down);
    };
    const drop = () => {
      this.isDragging = false;
      this.camera.frame(this.xy);
      this.surface.repaint();
    };
    return { click, drag, drop };
  }

  move(points, across, down) {
    const { scale } = this.camera;
    for (const point of points) {
      this.xy[2 * point] += across / scale;
      this.xy[2 * point + 1] -= down / scale;
    }
    this.actions.move(Array.from(this.xy));
    this.surface.repaint();
  }

  arrow(across, down, event) {
    if (!event.shiftKey) super.arrow(across, down);
    else if (this.pointed !== null && this.stage.is_movable)
      this.move([this.pointed], 8 * across, 8 * down);
  }

  // Painting.

  colorOf(point, cluster) {
    const { palette, groups } = this.stage;
    const byGroup = this.frame.color_by === "groups" && point < groups.length;
    return palette.at(
      byGroup ? groups[point] % (palette.length - 1) : (this.frame.hues[cluster] ?? -1),
    );
  }

  paint(context) {
    this.pixels = this.camera.project(this.xy);
    this.seats = Float32Array.from(this.heads.flatMap((point) => placeOf(this.pixels, point)));
    if (this.thumbnails.length)
      pushApart(
        this.seats,
        this.thumbnailSize.map((side) => side + 9),
      );
    const { labels } = this.frame;
    const { theme, height } = this.surface;
    context.strokeStyle = theme.faint;
    context.globalAlpha = 0.6;
    for (let point = labels.length; point < this.xy.length / 2; point++) {
      context.strokeRect(this.pixels[2 * point] - 4, this.pixels[2 * point + 1] - 4, 8, 8);
    }
    this.paintTargets(context, labels.keys(), this.frame.has_spokes, 0.82);
    Object.assign(context, { globalAlpha: 1, fillStyle: theme.faint, font: `10px ${theme.font}` });
    context.fillText(this.stage.caption, 8, height - 7);
  }

  paintTargets(context, points, hasSpokes, opacity) {
    const {
      pixels,
      frame: { labels },
      surface: { width, height },
    } = this;
    const usual = this.frame.radii[0];
    const growth = Math.min(Math.max(this.camera.zoom, 1) ** 0.5, 4.5 / usual);
    const isRound = labels.length <= MAX_ROUND_POINTS || usual * growth > 2;
    const byColor = new Map();
    const isTaken = isRound ? null : new Uint8Array(Math.ceil(width) * Math.ceil(height));
    for (const point of points) {
      const x = pixels[2 * point];
      const y = pixels[2 * point + 1];
      const isSeen = x >= 0 && y >= 0 && x < width && y < height;
      if (!isSeen && !hasSpokes) continue;
      // In a crowd, a second point on one pixel would add nothing.
      const isPlain = isTaken && isSeen && this.stage.radii[point] <= usual + 0.01;
      if (isPlain && isTaken[(y | 0) * Math.ceil(width) + (x | 0)]++) continue;
      const color = this.colorOf(point, labels[point]);
      if (!byColor.has(color)) byColor.set(color, []);
      byColor.get(color).push(point);
    }
    for (const [color, alike] of hasSpokes ? byColor : []) {
      Object.assign(context, { strokeStyle: color, globalAlpha: 0.3, lineWidth: 1 });
      for (const point of alike) {
        if (labels[point] >= 0)
          line(context, placeOf(pixels, point), placeOf(pixels, this.heads[labels[point]]));
      }
    }
    for (const [color, alike] of byColor) {
      Object.assign(context, { fillStyle: color, globalAlpha: opacity });
      for (const point of alike) {
        const x = pixels[2 * point];
        const y = pixels[2 * point + 1];
        const radius = this.stage.radii[point] * growth;
        if (labels[point] < 0) {
          this.paintCross(context, [x, y], radius, this.surface.theme.faint);
        } else if (isRound || radius > 2) {
          context.beginPath();
          context.arc(x, y, radius, 0, TURN);
          context.fill();
        } else {
          context.fillRect(x - radius, y - radius, 2 * radius, 2 * radius);
        }
      }
    }
    context.globalAlpha = 1;
  }

  paintCross(context, [x, y], size, color) {
    Object.assign(context, { strokeStyle: color, lineWidth: clamp(size / 3, 1, 2) });
    line(context, [x - size, y - size], [x + size, y + size]);
    line(context, [x - size, y + size], [x + size, y - size]);
  }

  /** Returns its radius. */
  paintRepresentative(context, cluster) {
    const { theme } = this.surface;
    const [x, y] = placeOf(this.seats, cluster);
    const image = this.thumbnails[cluster];
    context.fillStyle = this.colorOf(this.heads[cluster], cluster);
    context.beginPath();
    if (!image?.naturalWidth) {
      const radius = this.frame.radii[1];
      context.arc(x, y, radius, 0, TURN);
      Object.assign(context, { strokeStyle: theme.ink, lineWidth: clamp(radius / 4.5, 0.5, 1.75) });
      context.fill();
      context.stroke();
      return radius;
    }
    const [wide, tall] = this.thumbnailSize;
    const scale = Math.min(wide / image.naturalWidth, tall / image.naturalHeight);
    const [width, height] = [scale * image.naturalWidth, scale * image.naturalHeight];
    context.roundRect(x - width / 2 - 3, y - height / 2 - 3, width + 6, height + 6, 4);
    Object.assign(context, {
      strokeStyle: theme.paper,
      lineWidth: 2,
      imageSmoothingEnabled: scale < 2,
    });
    context.stroke();
    context.fill();
    context.drawImage(image, x - width / 2, y - height / 2, width, height);
    return Math.hypot(width, height) / 2 + 1;
  }

  /** The representatives, kept and banned rows, and the hovered point with its cluster. */
  highlight(context) {
    const {
      frame,
      pixels,
      surface: { theme },
    } = this;
    const point = this.highlighted;
    const cluster = point === null ? -1 : (this.clusterOf(point) ?? -1);
    Object.assign(context, { strokeStyle: theme.ink, lineWidth: 1 });
    for (const own of this.thumbnails.keys())
      line(context, placeOf(pixels, this.heads[own]), placeOf(this.seats, own));
    const seat = (at) =>
      radii.has(at) ? placeOf(this.seats, this.heads.indexOf(at)) : placeOf(pixels, at);
    const radii = new Map(
      this.heads.map((at, own) => [at, this.paintRepresentative(context, own)]),
    );
    const around = (at) => (radii.get(at) ?? frame.radii[0]) + 3;
    const [kept, banned] = [frame.keep, frame.ban].map((rows) =>
      Array.from(rows, (row) => this.stage.first_row + row),
    );
    for (const at of kept) ring(context, seat(at), around(at) + 1, theme.ink, 1.5);
    for (const at of banned)
      this.paintCross(context, placeOf(pixels, at), around(at) - 1, theme.ink);
    const titled = this.thumbnails.length ? [] : frame.names;
    const place = (own) => [this.seats[2 * own], this.seats[2 * own + 1] - frame.radii[1] - 2];
    paintTitles(context, this.surface, titled.map((name, own) => [name, ...place(own)]));

    if (cluster >= 0 && !this.isDragging) {
      veil(context, this.surface);
      this.paintTargets(context, this.membersOf(cluster), frame.has_spokes, 1);
      Object.assign(context, { strokeStyle: theme.ink, lineWidth: 1.5 });
      line(context, seat(point), seat(this.heads[cluster]));
      this.paintRepresentative(context, cluster);
    }
    if (point !== null) ring(context, seat(point), around(point), theme.ink);
    this.explain(this.isDragging ? null : seat);
  }
}

/** Move boxes of one size, given by their centres x, y, x, y, ..., until few or none overlap. */
function pushApart(centres, size) {
  for (let round = 0; round < 30; round++) {
    for (let a = 0; a < centres.length; a += 2) {
      for (let b = 0; b < a; b += 2) {
        const overlap = size.map(
          (side, axis) => side - Math.abs(centres[a + axis] - centres[b + axis]),
        );
        const axis = overlap[0] < overlap[1] ? 0 : 1;
        if (overlap[axis] <= 0) continue;
        const step = (centres[a + axis] < centres[b + axis] ? -0.5 : 0.5) * overlap[axis];
        centres[a + axis] += step;
        centres[b + axis] -= step;
      }
    }
  }
}
