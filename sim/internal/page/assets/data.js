'use strict';
// Unpacks what page.go and lane.go describe. Times are microseconds.

async function load(base64) {
  const binary = atob(base64), bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  const run = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip'))).json();
  for (const list of ['facts', 'findings', 'partitions', 'lanes', 'drawings', 'texts']) run[list] ??= [];
  run.end = Math.max(run.end, 1000);
  const {steps, who, what, texts, dropped} = run.trace;
  run.trace = {times: sums(steps ?? [], 0, 1), who: Int32Array.from(who ?? []), what: Int32Array.from(what ?? []), texts: texts ?? [], dropped};
  for (const lane of run.lanes) {
    lane.spans = spansOf(lane.spans ?? [], run);
    lane.rows = stack(lane.spans, {bars: 6, calls: 4}[lane.shape] ?? 1);
    lane.curves = (lane.curves ?? []).map(({name, points}, index) => (
      {name, colour: 'curve' + index, times: sums(points ?? [], 0, 3), marks: sums(points ?? [], 1, 3), ends: sums(points ?? [], 2, 3)}
    )).filter(curve => curve.times.length);
    lane.times = lane.shape === 'activity' ? timesOf(lane.group, run.trace) : [];
  }
  run.lanes = run.lanes.filter(lane => lane.spans.length || lane.curves.length || lane.times.length);
  return run;
}

// sums undoes the differences in one column of a table.
function sums(numbers, column, columns) {
  const values = new Float64Array(numbers.length / columns);
  for (let i = 0, sum = 0; i < values.length; i++) values[i] = sum += numbers[i * columns + column];
  return values;
}

function spansOf(numbers, {texts, end}) {
  const spans = [];
  for (let i = 0; i < numbers.length; i += 5) {
    const from = numbers[i], open = numbers[i + 1] < 0;
    spans.push({from, to: open ? end : from + numbers[i + 1], open, row: 0,
      style: texts[numbers[i + 2]], label: texts[numbers[i + 3]], detail: texts[numbers[i + 4]]});
  }
  return spans.sort((a, b) => a.from - b.from);
}

// stack gives each span the first row that is free, or else the one that is free soonest.
function stack(spans, most) {
  const busy = [0];
  for (const span of spans) {
    span.row = busy.findIndex(until => until <= span.from);
    if (span.row < 0) span.row = busy.length < most ? busy.length : busy.indexOf(Math.min(...busy));
    busy[span.row] = Math.max(busy[span.row] ?? 0, span.to);
  }
  return busy.length;
}

// timesOf picks the lines of a host and of its machines.
function timesOf(host, trace) {
  const own = judgeOnce(trace.texts, text => text === host || text.startsWith(host + '/'));
  const times = new Float64Array(trace.times.length);
  let count = 0;
  for (let i = 0; i < times.length; i++) if (own(trace.who[i])) times[count++] = trace.times[i];
  return times.slice(0, count);
}

// judgeOnce turns a test of a text into one of its index, which looks only at those asked about.
function judgeOnce(texts, test) {
  const verdicts = new Int8Array(texts.length);
  return i => (verdicts[i] ||= test(texts[i]) ? 1 : -1) > 0;
}

// countUpTo is how many of the sorted times are at or before t.
function countUpTo(times, t) {
  let low = 0, high = times.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (times[middle] <= t) low = middle + 1; else high = middle;
  }
  return low;
}

const seconds = (t, digits = 6) => (t / 1e6).toFixed(digits) + ' s';
const lasting = t => t < 1e3 ? Math.round(t) + ' µs' : t < 1e6 ? +(t / 1e3).toPrecision(3) + ' ms' : +(t / 1e6).toPrecision(3) + ' s';
const clamp = (value, least, most) => Math.max(least, Math.min(most, value));
