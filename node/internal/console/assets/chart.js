import {card, el} from './parts.js';

const keptMs = 15 * 60e3, leastMs = 60e3;
const [width, height, left, bottom, top] = [560, 170, 68, 148, 8];

// remember adds a sample of some series to a history.
export function remember(history, values) {
  history.push({at: Date.now(), values});
  while (history[0].at < Date.now() - keptMs) history.shift();
}

function shape(tag, attributes, text = '') {
  const node = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return node;
}

// ceiling is a round number of the unit, that halves well.
function ceiling(most, unit) {
  const scale = unit ** Math.floor(Math.log(Math.max(most, 1)) / Math.log(unit));
  return scale * [2, 4, 6, 10, 20, 40, 60, 100, 200, 400, 600, unit].find(step => step * scale >= most);
}

export function chart(id, title, names, format, unit = 1000) {
  const legend = el('div', {class: 'legend'}), svg = shape('svg', {id, class: 'chart', role: 'img', viewBox: `0 0 ${width} ${height}`});
  function show(history) {
    const now = Date.now(), span = Math.max(now - (history[0]?.at ?? now), leastMs), most = ceiling(Math.max(0, ...history.flatMap(s => s.values)), unit);
    const x = at => width - (now - at) / span * (width - left), y = value => bottom - value / most * (bottom - top);
    svg.replaceChildren(
      ...[0, most / 2, most].flatMap(value => [
        shape('line', {x1: left, x2: width, y1: y(value), y2: y(value)}), shape('text', {x: left - 8, y: y(value) + 4, 'text-anchor': 'end'}, format(value)),
      ]),
      shape('text', {x: left, y: height - 4}, span < 120e3 ? `${Math.round(span / 1e3)} s ago` : `${Math.round(span / 60e3)} min ago`),
      shape('text', {x: width, y: height - 4, 'text-anchor': 'end'}, 'now'),
      ...names.flatMap((_, i) => {
        const points = history.map(s => `${x(s.at)},${y(s.values[i])}`).join(' '), kind = {class: `series${i}`};
        return points ? [shape('polygon', {...kind, points: `${x(history[0].at)},${bottom} ${points} ${x(history.at(-1).at)},${bottom}`}), shape('polyline', {...kind, points})] : [];
      }));
    legend.replaceChildren(...names.map((name, i) => el('span', {class: `series${i}`}, `${name} ${format(history.at(-1)?.values[i] ?? -1)}`)));
    svg.setAttribute('aria-label', `${title}: ${legend.textContent}`);
  }
  return {node: card(title, [legend], svg), show};
}
