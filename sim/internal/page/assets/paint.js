
// Paints each shape of lane. A pixel is painted once for all that falls into it,
// so a frame takes about as long for a million events as for a thousand.

const GUTTER = 176, MARGIN = 14, BAR = 15, CALL = 5;
const FONT = '11px system-ui, "Segoe UI", Roboto, sans-serif';

// For each style: its legend, and whether it is dark enough for white text, or is only hatched.
const STYLES = {
  serving: {legend: 'serving'}, changing: {legend: 'starting or stopping'}, down: {legend: 'down', solid: true},
  paused: {legend: 'paused', solid: true}, link: {legend: 'network or disk fault', solid: true}, fault: {}, note: {},
  controller: {legend: 'controller'}, leader: {legend: 'leader', solid: true}, zombie: {legend: 'deposed, but still leads', solid: true},
  insync: {legend: 'in the ISR'}, eligible: {legend: 'eligible to lead', hatched: true}, behind: {legend: 'out of the ISR, or fenced', hatched: true},
  read: {legend: 'read'}, done: {legend: 'acknowledged'}, refused: {legend: 'refused'}, unsure: {legend: 'outcome unknown'},
  lost: {legend: 'acknowledged and lost'},
};

const palette = new Map();
function colour(name) {
  if (!palette.has(name)) palette.set(name, getComputedStyle(document.documentElement).getPropertyValue('--' + name));
  return palette.get(name);
}

// penOf sizes a canvas for the screen's density, which also clears it.
function penOf(canvas, height, width = canvas.clientWidth) {
  canvas.style.height = height + 'px';
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext('2d');
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = FONT;
  pen.textBaseline = 'middle';
  return pen;
}

function box(pen, name, x, y, width, height, alpha = 1) {
  pen.globalAlpha = alpha;
  pen.fillStyle = colour(name);
  pen.fillRect(x, y, width, height);
  pen.globalAlpha = 1;
}

// write cuts a text to its room, and returns the width that it took.
function write(pen, text, name, x, y, room, align = 'left') {
  if (room < 14) return 0;
  let shown = text.slice(0, 200);
  for (let keep = shown.length; keep > 0 && pen.measureText(shown).width > room; shown = text.slice(0, keep) + '…') {
    keep = Math.min(keep - 1, Math.floor(room / 4));
  }
  if (shown !== text && shown.length < 5) return 0;
  pen.fillStyle = colour(name);
  pen.textAlign = align;
  pen.fillText(shown, x, y);
  return pen.measureText(shown).width;
}

function swatch(pen, style, x, y, width, height) {
  if (!STYLES[style].hatched) return box(pen, style, x, y, width, height);
  pen.save();
  pen.beginPath();
  pen.rect(x, y, width, height);
  pen.clip();
  pen.beginPath();
  for (let at = x - x % 6 - height; at < x + width; at += 6) {
    pen.moveTo(at, y + height);
    pen.lineTo(at + height, y);
  }
  pen.strokeStyle = colour(style);
  pen.globalAlpha = 0.5;
  pen.stroke();
  pen.restore();
}

// eachVisible visits the spans in view, but for those that would only repaint the last of their row and style.
function eachVisible(spans, view, visit) {
  const painted = {};
  for (const span of spans) {
    if (span.from > view.to) break;
    if (span.to < view.from) continue;
    const left = Math.max(view.x(span.from), GUTTER), right = Math.min(view.x(span.to), view.right);
    const rows = painted[span.style] ??= [];
    if (right < rows[span.row]) continue;
    rows[span.row] = Math.floor(right) + 1;
    visit(span, left, right - left);
  }
}

const SHAPES = {
  bars: {
    height: lane => lane.rows * (BAR + 2),
    paint(pen, lane, view) {
      eachVisible(lane.spans, view, (span, x, width) => {
        const y = lane.top + 1 + span.row * (BAR + 2), {solid, hatched} = STYLES[span.style];
        swatch(pen, span.style, x, y, Math.max(width - 1, 1.5), BAR);
        if (hatched && width > pen.measureText(span.label).width + 10) box(pen, 'card', x + 3, y + 1, pen.measureText(span.label).width + 4, BAR - 2);
        write(pen, span.label, solid ? 'on-solid' : hatched ? 'faint' : 'ink', x + 5, y + BAR / 2 + 0.5, width - 10);
      });
    },
  },
  calls: {
    height: lane => Math.max(lane.rows * (CALL + 1) + 4, BAR + 2),
    paint(pen, lane, view) {
      const top = lane.top + (lane.height - lane.rows * (CALL + 1)) / 2, lost = [];
      eachVisible(lane.spans, view, (span, x, width) => {
        box(pen, span.style, x, top + span.row * (CALL + 1), Math.max(width, 1.5), CALL);
        if (span.style === 'lost') lost.push(x + width);
      });
      for (const x of lost) box(pen, 'lost', x - 1, lane.top + 1, 2.5, lane.height - 2);
    },
  },
  pins: {
    height: () => BAR + 4,
    paint(pen, lane, view) {
      const pins = [], y = lane.top + lane.height / 2;
      eachVisible(lane.spans, view, (span, x) => pins.push({span, x}));
      pins.forEach(({span, x}, i) => {
        const size = span.style === 'fault' ? 5 : 3.5;
        pen.beginPath();
        for (const [dx, dy] of [[0, -1], [1, 0], [0, 1], [-1, 0]]) pen.lineTo(x + dx * size, y + dy * size);
        pen.fillStyle = colour(span.style);
        pen.fill();
        write(pen, span.label, span.style === 'fault' ? 'ink' : 'faint', x + 8, y + 0.5, (pins[i + 1]?.x ?? view.right) - x - 15);
      });
    },
  },
  activity: {
    height: () => 12,
    paint(pen, lane, view) {
      const counts = [];
      for (let x = GUTTER, before = countUpTo(lane.times, view.from - 0.5); x < view.right; x++) {
        const upTo = countUpTo(lane.times, view.time(x + 1));
        counts.push(upTo - before);
        before = upTo;
      }
      const most = Math.sqrt(Math.max(...counts));
      counts.forEach((count, i) => {
        const height = 1 + 9 * Math.sqrt(count) / most;
        if (count) box(pen, 'note', GUTTER + i, lane.top + 11 - height, 1, height, 0.7);
      });
    },
  },
  curves: {
    height: () => 84,
    paint(pen, lane, view) {
      let low = Infinity, high = 0;
      const sampled = lane.curves.map(curve => {
        const places = [];
        for (let x = GUTTER; x <= view.right; x++) {
          const i = countUpTo(curve.times, view.time(x + 0.5)) - 1;
          places.push(i);
          if (curve.ends[i] >= 0) [low, high] = [Math.min(low, curve.marks[i]), Math.max(high, curve.ends[i])];
        }
        return places;
      });
      if (low > high) return;
      const y = value => lane.top + lane.height - 10 - (value - low) / Math.max(high - low, 1) * (lane.height - 18);
      lane.curves.forEach((curve, c) => {
        const apart = (c - (lane.curves.length - 1) / 2) * 1.6; // or equal curves would hide each other
        for (const [values, dashes, width] of [[curve.ends, [3, 3], 1], [curve.marks, [], 1.5]]) {
          pen.beginPath();
          sampled[c].forEach((i, at) => {
            const before = values[sampled[c][at - 1]];
            if (before >= 0 && (before !== values[i] || at === sampled[c].length - 1)) pen.lineTo(GUTTER + at, y(before) + apart);
            if (values[i] >= 0 && before !== values[i]) pen[before >= 0 ? 'lineTo' : 'moveTo'](GUTTER + at, y(values[i]) + apart);
          });
          pen.setLineDash(dashes);
          pen.lineWidth = width;
          pen.strokeStyle = colour(curve.colour);
          pen.stroke();
        }
        write(pen, '━ ' + curve.name, curve.colour, 10 + c % 2 * 62, lane.top + 28 + Math.floor(c / 2) * 14, 60);
      });
      pen.setLineDash([]);
      pen.lineWidth = 1;
      for (const value of new Set([low, high])) write(pen, String(value), 'faint', GUTTER - 6, y(value), 50, 'right');
    },
  },
};
