
// Fills in the document and takes the reader's input. Text goes in only as text nodes.

const SHOWN_AT_FIRST = 3, LINES_AROUND = 120;
const $ = id => document.getElementById(id);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function fillHeader(run, goTo) {
  const broken = run.findings.some(finding => finding.broken);
  [document.body.className, $('verdict').textContent] = broken ? ['broken', 'Promise broken'] : run.stopped ? ['unjudged', 'Stopped early, not judged']
    : run.findings.length ? ['allowed', 'Harm that the settings allow'] : ['', 'Promises kept'];
  document.title = $('title').textContent = run.title;
  $('facts').textContent = run.facts.join(' · ');
  $('plan').textContent = run.plan;
  $('findings').append(...run.findings.map(finding => element('button', {className: toneOf(finding), onclick: () => goTo(finding)},
    element('b', {}, finding.kind), element('span', {}, element('strong', {}, finding.promise), finding.message), element('time', {}, finding.at < 0 ? '' : seconds(finding.at, 3) + ' →'))));
  $('drawings').append(...run.drawings.map(({caption, html}) => element('figure', {},
    element('figcaption', {}, element('b', {}, 'Porcupine’s view. '), caption), element('iframe', {sandbox: 'allow-scripts', title: caption, srcdoc: html}))));
}

function fillLegend(run) {
  const used = new Set();
  for (const lane of run.lanes) for (const span of lane.spans) used.add(span.style);
  $('legend').replaceChildren(...Object.entries(STYLES).filter(([style, {legend}]) => legend && used.has(style)).map(([style, {legend}]) => {
    const canvas = element('canvas', {});
    swatch(penOf(canvas, 10, 18), style, 0, 0, 18, 10);
    return element('span', {}, canvas, legend);
  }), element('span', {}, '━ high watermark, ┅ log end'));
}

function fillPartitions(timeline) {
  const {chosen} = timeline;
  $('partitions').replaceChildren(...timeline.run.partitions.map(name => element('button', {ariaPressed: chosen.has(name), onclick({target}) {
    if (!chosen.delete(name)) chosen.add(name);
    target.ariaPressed = chosen.has(name);
    timeline.repaint();
  }}, name)));
}

// fillTrace lists the lines around the cursor. Unless all are asked for, a machine's steps and disk calls are left out.
function fillTrace(timeline) {
  const {times, who, what, texts, dropped} = timeline.run.trace, t = timeline.cursor ?? 0;
  const filter = $('filter').value.toLowerCase(), everything = $('everything').checked;
  const matching = judgeOnce(texts, text => !filter || text.toLowerCase().includes(filter));
  const machine = judgeOnce(texts, text => text.includes('/')), logged = judgeOnce(texts, text => /^(INFO|WARN|ERROR) /.test(text));
  const gather = (i, step) => {
    const found = [];
    for (; i >= 0 && i < times.length && found.length < LINES_AROUND; i += step) {
      if ((everything || !machine(who[i]) || logged(what[i])) && (matching(who[i]) || matching(what[i]))) found.push(i);
    }
    return found;
  };
  const split = countUpTo(times, t), before = gather(split - 1, -1).reverse();
  const lines = [...before, ...gather(split, 1)].map(i => element('div', {className: texts[who[i]] === 'fault' ? 'fault' : '', onclick() {
    if (getSelection().isCollapsed) moveCursor(timeline, times[i]);
  }}, element('time', {}, (times[i] / 1e6).toFixed(6)), element('b', {}, texts[who[i]]), texts[what[i]]));
  $('moment').textContent = 'Trace at ' + seconds(t, 3);
  $('trace').replaceChildren(...lines);
  if (!lines.length) $('trace').append(element('p', {}, 'No line matches.'));
  if (dropped && before.length < LINES_AROUND) $('trace').prepend(element('p', {}, `The first ${dropped} lines are left out; --trace prints them.`));
  const here = lines[Math.max(before.length - 1, 0)];
  here?.classList.add('here');
  $('trace').scrollTop = (here?.offsetTop ?? 0) - Math.min($('trace').clientHeight, innerHeight - $('trace').getBoundingClientRect().top) * 0.6;
}

function moveCursor(timeline, t) {
  timeline.cursor = clamp(t, 0, timeline.run.end);
  if (t < timeline.from || t > timeline.to) timeline.centre(t);
  timeline.repaint();
  fillTrace(timeline);
}

function showTip(told, {clientX, clientY}) {
  const tip = $('tip');
  if (tip.hidden = !told) return;
  tip.replaceChildren(element('b', {}, told[0]), told.slice(1).join('\n'));
  tip.style.left = tip.style.top = 0; // to measure it unsqueezed
  tip.style.left = clamp(clientX + 14, 0, innerWidth - tip.offsetWidth - 20) + 'px';
  tip.style.top = Math.max(clientY + tip.offsetHeight + 24 > innerHeight ? clientY - tip.offsetHeight - 10 : clientY + 16, 0) + 'px';
}

function takePointer(timeline) {
  const {canvas, axis} = timeline;
  let drag = null;
  canvas.onpointerdown = event => {
    if (event.button !== 0 || event.offsetX < GUTTER) return;
    canvas.setPointerCapture(event.pointerId);
    drag = {x: event.offsetX, t: timeline.time(event.offsetX), selects: event.shiftKey, moved: false};
  };
  canvas.onpointermove = event => {
    showTip(!drag && timeline.describe(event.offsetX, event.offsetY), event);
    if (!drag || !(drag.moved ||= Math.abs(event.offsetX - drag.x) > 3)) return;
    if (drag.selects) timeline.selection = [drag.x, Math.max(event.offsetX, GUTTER)].sort((a, b) => a - b);
    else timeline.pan((drag.t - timeline.time(event.offsetX)) / (timeline.to - timeline.from));
    timeline.repaint();
  };
  canvas.onpointerup = () => {
    if (timeline.selection) timeline.show(...timeline.selection.map(x => timeline.time(x)));
    else if (drag && !drag.moved) moveCursor(timeline, drag.t);
    drag = timeline.selection = null;
  };
  canvas.onpointercancel = () => { drag = timeline.selection = null; };
  canvas.onpointerleave = event => showTip(null, event);
  canvas.addEventListener('wheel', event => {
    const pans = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
    if (!pans && !event.ctrlKey && !event.metaKey) return; // it scrolls the page; a pinch comes with Ctrl
    event.preventDefault();
    showTip(null, event);
    const scale = event.deltaMode ? 30 : 1, sideways = event.deltaX || (event.shiftKey ? event.deltaY : 0);
    if (pans) timeline.pan(sideways * scale / 1000);
    else timeline.zoom(Math.exp(clamp(event.deltaY * scale, -300, 300) / 300), timeline.time(Math.max(event.offsetX, GUTTER)));
  }, {passive: false});
  axis.onpointerdown = axis.onpointermove = event => {
    if (event.buttons !== 1) return;
    axis.setPointerCapture(event.pointerId);
    timeline.centre(timeline.overviewTime(event.offsetX));
  };
}

function takeKeys(timeline, goTo) {
  const {findings} = timeline.run, visit = fault => fault && moveCursor(timeline, fault.from);
  let turn = 0;
  const keys = {
    'ArrowLeft': () => timeline.pan(-0.15), 'ArrowRight': () => timeline.pan(0.15),
    '+': () => timeline.zoom(0.5), '=': () => timeline.zoom(0.5), '-': () => timeline.zoom(2), '0': () => timeline.show(0, Infinity),
    'v': () => findings.length && goTo(findings[turn++ % findings.length]),
    'n': () => visit(timeline.faults.find(fault => fault.from > (timeline.cursor ?? -1))),
    'p': () => visit(timeline.faults.findLast(fault => fault.from < (timeline.cursor ?? Infinity))),
  };
  [$('in').onclick, $('out').onclick, $('whole').onclick] = [keys['+'], keys['-'], keys['0']];
  onkeydown = event => {
    const act = keys[event.key] ?? keys[event.key.toLowerCase()];
    if (!act || event.ctrlKey || event.metaKey || event.altKey || event.target === $('filter')) return;
    event.preventDefault();
    act();
  };
}

async function main() {
  const run = await load($('data').textContent);
  const timeline = new Timeline(run, $('axis'), $('lanes'), () => {
    $('range').value = `${seconds(timeline.from)} – ${seconds(Math.min(timeline.to, run.end))}`;
    if (!document.body.dataset.ready) fillTrace(timeline); // which has its height only now
    document.body.dataset.ready = true;
  });
  const goTo = finding => {
    if (finding.partition) timeline.chosen.add(finding.partition);
    fillPartitions(timeline);
    if (finding.at < 0) return timeline.repaint();
    timeline.centre(finding.at, Math.min(timeline.limit / 8, 2e6));
    moveCursor(timeline, finding.at);
  };
  const accused = run.findings.map(finding => finding.partition).filter(Boolean);
  const plain = run.partitions.filter((name, i) => i === 0 || !name.startsWith('__'));
  timeline.chosen = new Set([...new Set(accused.length ? accused : plain)].slice(0, SHOWN_AT_FIRST));
  timeline.cursor = run.findings.find(finding => finding.at >= 0)?.at ?? timeline.faults[0]?.from ?? null;
  fillHeader(run, goTo);
  fillLegend(run);
  fillPartitions(timeline);
  takePointer(timeline);
  takeKeys(timeline, goTo);
  $('filter').oninput = $('everything').onchange = () => fillTrace(timeline);
  onresize = () => timeline.repaint();
  matchMedia('(prefers-color-scheme: dark)').onchange = () => {
    palette.clear();
    fillLegend(run);
    timeline.repaint();
  };
}

main().catch(error => {
  document.body.className = 'broken';
  $('verdict').textContent = 'This page cannot be shown';
  $('facts').textContent = `The file is damaged, or the browser is older than 2023: ${error}`;
});
