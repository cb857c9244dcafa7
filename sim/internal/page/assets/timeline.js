
// The stretch of time in view, the two canvases that show it, and what is under the pointer.

const NARROWEST = 50, OVERVIEW = 16, AXIS = 42;

class Timeline {
  constructor(run, axis, canvas, onPaint) {
    Object.assign(this, {run, axis, canvas, onPaint, chosen: new Set(), cursor: null, selection: null, lanes: []});
    this.limit = run.end * 1.02; // so that a violation, which ends the run, is not on the edge
    this.faults = run.lanes.flatMap(lane => lane.group ? [] : lane.spans.filter(span => span.style === 'fault'));
    this.show(0, this.limit);
  }

  get right() { return Math.max(this.width - MARGIN, GUTTER + 1); }
  x(t) { return GUTTER + (t - this.from) / (this.to - this.from) * (this.right - GUTTER); }
  time(x) { return this.from + (x - GUTTER) / (this.right - GUTTER) * (this.to - this.from); }
  // The overview always has the whole run.
  overviewX(t) { return GUTTER + t / this.limit * (this.right - GUTTER); }
  overviewTime(x) { return (x - GUTTER) / (this.right - GUTTER) * this.limit; }

  show(from, to) {
    const length = clamp(to - from, NARROWEST, this.limit);
    this.from = clamp(from, 0, this.limit - length);
    this.to = this.from + length;
    this.repaint();
  }

  pan(share) { this.centre((this.from + this.to) / 2 + share * (this.to - this.from)); }
  centre(t, length = this.to - this.from) { this.show(t - length / 2, t + length / 2); }

  // zoom keeps a time where it is: by default the cursor's, if that is in view.
  zoom(factor, t = this.cursor !== null && this.cursor >= this.from && this.cursor <= this.to ? this.cursor : (this.from + this.to) / 2) {
    factor = Math.max(factor, NARROWEST / (this.to - this.from));
    this.show(t - (t - this.from) * factor, t + (this.to - t) * factor);
  }

  repaint() {
    this.frame ??= requestAnimationFrame(() => {
      this.frame = null;
      this.width = this.canvas.clientWidth;
      this.paintLanes();
      this.paintAxis();
      this.onPaint();
    });
  }

  layOut() {
    this.lanes = this.run.lanes.filter(lane => !lane.partition || this.chosen.has(lane.partition));
    const groups = [];
    let y = 0;
    for (const lane of this.lanes) {
      if (lane.group !== groups.at(-1)?.name) {
        groups.push({name: lane.group, top: y += groups.length ? 5 : 0});
        y += 5;
      }
      lane.top = y;
      y += lane.height = SHAPES[lane.shape].height(lane);
      groups.at(-1).bottom = y + 5;
    }
    return groups;
  }

  ticks() {
    const least = (this.to - this.from) / (this.right - GUTTER) * 90, power = 10 ** Math.floor(Math.log10(least));
    const step = Math.max([1, 2, 5, 10].find(n => n * power >= least) * power, 1), ticks = [];
    for (let t = Math.ceil(this.from / step) * step; t <= this.to; t += step) ticks.push(t);
    return {ticks, digits: clamp(6 - Math.floor(Math.log10(step)), 0, 6)};
  }

  paintLanes() {
    const groups = this.layOut(), height = groups.at(-1)?.bottom ?? 0, pen = penOf(this.canvas, height);
    const {findings, healed} = this.run;
    groups.forEach(({name, top, bottom}, i) => {
      const accused = name && findings.some(finding => finding.broken && finding.group === name);
      box(pen, accused ? 'broken' : i % 2 ? 'card' : 'band', 0, top, this.width, bottom - top, accused ? 0.06 : 1);
      box(pen, 'rule', 0, top, this.width, 1);
      pen.font = 'bold ' + FONT;
      write(pen, name, accused ? 'broken' : 'ink', 10, top + 14, GUTTER - 50);
      pen.font = FONT;
    });
    for (const t of this.ticks().ticks) box(pen, 'rule', Math.round(this.x(t)), 0, 1, height, 0.6);
    for (const lane of this.lanes) {
      const room = GUTTER - (groups.some(group => group.name && group.top === lane.top - 5) ? 76 : 18);
      if (lane.shape !== 'curves') write(pen, lane.name, 'faint', GUTTER - 8, lane.top + lane.height / 2, room, 'right');
      SHAPES[lane.shape].paint(pen, lane, this);
    }
    const rule = (t, name, width, alpha) => {
      if (t !== null && t >= this.from && t <= this.to) box(pen, name, this.x(t) - width / 2, 0, width, height, alpha);
    };
    rule(healed, 'kept', 1, 0.7);
    rule(this.cursor, 'ink', 1, 0.6);
    for (const finding of findings) {
      rule(finding.at, toneOf(finding), 10, 0.13);
      rule(finding.at, toneOf(finding), 2, 1);
    }
    if (this.selection) box(pen, 'leader', this.selection[0], 0, this.selection[1] - this.selection[0], height, 0.15);
  }

  paintAxis() {
    const pen = penOf(this.axis, AXIS), {findings, healed} = this.run, y = AXIS - 11;
    write(pen, 'whole run', 'faint', GUTTER - 8, OVERVIEW / 2, GUTTER, 'right');
    box(pen, 'paper', GUTTER, 0, this.right - GUTTER, OVERVIEW);
    box(pen, 'insync', this.overviewX(this.from), 0, Math.max(this.overviewX(this.to) - this.overviewX(this.from), 3), OVERVIEW, 0.7);
    for (const fault of this.faults) box(pen, 'fault', this.overviewX(fault.from), 4, 1.5, OVERVIEW - 8);
    for (const finding of findings) if (finding.at >= 0) box(pen, toneOf(finding), this.overviewX(finding.at) - 1, 0, 3, OVERVIEW);
    const {ticks, digits} = this.ticks(), flags = [];
    for (const [t, text, name] of [...findings.map(f => [f.at, f.kind, toneOf(f)]), [healed, 'faults end', 'kept']]) {
      const width = Math.min(pen.measureText(text).width + 12, 220), x = clamp(this.x(t) - width / 2, GUTTER, this.width - width - 2);
      if (t < this.from || t > this.to || flags.some(flag => x < flag.x + flag.width && flag.x < x + width)) continue;
      flags.push({x, width});
      box(pen, name, x, y - 7, width, AXIS - y + 7);
      write(pen, text, 'on-solid', x + 6, y + 2, width - 10);
    }
    for (const t of ticks) {
      const text = seconds(t, digits), half = pen.measureText(text).width / 2 + 2, x = this.x(t);
      if (x + half < this.width && !flags.some(flag => x - half < flag.x + flag.width && flag.x < x + half)) write(pen, text, 'faint', x, y + 2, 90, 'center');
    }
  }

  // describe returns the heading and the lines for a point of the lanes, or nothing.
  describe(x, y) {
    const lane = this.lanes.find(l => y >= l.top && y < l.top + l.height);
    if (!lane) return null;
    const heading = [lane.group, lane.name].filter(Boolean).join(' · '), t = this.time(x), slack = this.time(x + 4) - t;
    if (x < GUTTER) return [heading];
    if (lane.shape === 'activity') {
      return [heading, `${countUpTo(lane.times, t + slack) - countUpTo(lane.times, t - slack)} lines of trace within ${lasting(slack)} of ${seconds(t)}`];
    }
    if (lane.shape === 'curves') {
      return [`${heading} at ${seconds(t)}`, ...lane.curves.map(({name, times, marks, ends}) => {
        const i = countUpTo(times, t) - 1;
        return ends[i] >= 0 ? `${name}: high watermark ${marks[i]}, log end ${ends[i]}` : `${name}: not open`;
      })];
    }
    const row = Math.floor((y - lane.top) / (BAR + 2)), distance = span => Math.max(span.from - t, t - span.to, 0);
    const near = lane.spans.filter(span => distance(span) <= slack && (lane.shape !== 'bars' || span.row === row))
      .sort((a, b) => (b.style === 'lost') - (a.style === 'lost') || distance(a) - distance(b));
    const told = near.slice(0, lane.shape === 'bars' ? 1 : 4).map(({from, to, open, label, detail}) => (
      `${detail || label}\n${seconds(from)}${open ? ', to the end' : to > from ? ', for ' + lasting(to - from) : ''}`));
    if (near.length > told.length) told.push(`and ${near.length - told.length} more here`);
    return told.length ? [heading, told.join('\n\n')] : null;
  }
}

const toneOf = finding => finding.broken ? 'broken' : 'allowed';
