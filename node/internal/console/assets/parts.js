// The pieces that pages are made of. Whatever comes from the cluster becomes a text node, never markup.

export function el(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith('on')) node.addEventListener(name.slice(2), value);
    else if (value !== false) node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}

export const link = (section, name) => el('a', {href: `#/${section}/${encodeURIComponent(name)}`}, name);
export const badge = (text, tone = '') => el('span', {class: `badge ${tone}`}, text);
export const faint = text => el('span', {class: 'faint'}, text);
export const field = (label, input) => el('label', {}, label, input);
export const heading = (text, ...tools) => el('div', {class: 'bar'}, el('h1', {tabindex: -1}, text), ...tools);
export const card = (title, tools, ...content) => el('section', {}, el('div', {class: 'bar'}, el('h2', {}, title), ...tools), ...content);

export const count = n => n < 0 ? '–' : Math.round(n).toLocaleString('en');

export function bytes(n) {
  if (n < 0) return '–';
  const units = ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB'], power = Math.min(Math.floor(Math.log2(Math.max(n, 1)) / 10), 5);
  return `${+(n / 1024 ** power).toFixed(power ? 1 : 0)} ${units[power]}`;
}

export async function call(path, query = {}, body) {
  // The origin leaves out a login in the address, which fetch would refuse.
  const response = await fetch(`${location.origin}/console/api/${path}?${new URLSearchParams(query)}`, body && {method: 'POST', body: JSON.stringify(body)})
    .catch(() => { throw new Error('This node does not answer.'); });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.message);
  return answer;
}

const pageRows = 100;

// A table shows a page of its rows at a time. A column is a heading, what makes a cell, and perhaps a class.
export function table(id, columns, empty) {
  let rows = [], first = 0, shown = null;
  const body = el('tbody'), place = faint('');
  const turn = by => () => { first += by * pageRows; draw(); };
  const back = el('button', {onclick: turn(-1)}, 'Previous'), next = el('button', {onclick: turn(1)}, 'Next');
  const pager = el('div', {class: 'bar pager', hidden: ''}, place, back, next);

  function draw() {
    first = Math.max(0, Math.min(first, Math.floor((rows.length - 1) / pageRows) * pageRows));
    const some = rows.slice(first, first + pageRows), text = JSON.stringify(some);
    place.textContent = `${count(first + 1)}–${count(first + some.length)} of ${count(rows.length)}`;
    [pager.hidden, back.disabled, next.disabled] = [rows.length <= pageRows, first === 0, first + pageRows >= rows.length];
    if (text === shown) return;
    const focused = body.contains(document.activeElement) && document.activeElement.href;
    body.replaceChildren(...some.map(row => el('tr', {}, ...columns.map(([, cell, kind = '']) => el('td', {class: kind}, cell(row))))));
    if (some.length === 0) body.append(el('tr', {}, el('td', {colspan: columns.length, class: 'faint'}, empty)));
    if (focused) [...body.querySelectorAll('a')].find(a => a.href === focused)?.focus();
    shown = text;
  }

  const head = el('thead', {}, el('tr', {}, ...columns.map(([name, , kind = '']) => el('th', {scope: 'col', class: kind}, name))));
  return {node: el('div', {id}, el('div', {class: 'scroll'}, el('table', {}, head, body)), pager), show(all) { rows = all; draw(); }};
}

// A filter is a box that the key / leads to.
export function filter(label, changed) {
  const node = el('input', {type: 'search', placeholder: `${label}  ( / )`, 'aria-label': label, oninput: changed});
  return {node, passes: name => name.toLowerCase().includes(node.value.toLowerCase())};
}

// A form opens from its button, and stays open with the error if submit throws.
export function form(id, title, verb, fields, submit) {
  const error = el('p', {class: 'bad', role: 'alert'}), go = el('button', {class: 'primary'}, verb);
  async function onsubmit(event) {
    event.preventDefault();
    go.disabled = true;
    try {
      await submit(Object.fromEntries(new FormData(event.target)));
      dialog.close();
    } catch (refusal) {
      error.textContent = refusal.message;
    }
    go.disabled = false;
  }
  const cancel = el('button', {type: 'button', onclick: () => dialog.close()}, 'Cancel');
  const dialog = el('dialog', {'aria-label': title}, el('form', {onsubmit}, el('h2', {}, title), ...fields, error, el('div', {class: 'bar pager'}, cancel, go)));
  const open = el('button', {class: 'primary', onclick() { error.textContent = ''; dialog.showModal(); }}, title);
  return el('div', {id}, open, dialog);
}
