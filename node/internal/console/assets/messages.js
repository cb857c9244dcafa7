import {badge, bytes, call, card, count, el, faint, field, form, table} from './parts.js';

const pageRecords = 50, tailRecords = 100;

// readable is the text of some bytes, or else their hex. Characters that would hide or reorder others are spelt out.
function readable(datum) {
  const data = Uint8Array.from(atob(datum.bytes), c => c.charCodeAt(0));
  try {
    const text = new TextDecoder('utf-8', {fatal: true, ignoreBOM: true}).decode(data, {stream: data.length < datum.size});
    if (!/[\0-\x08\x0e-\x1f]/.test(text)) return [spelt(text)];
  } catch { /* it is not UTF-8 */ }
  return [[...data].map(byte => byte.toString(16).padStart(2, '0')).join(' '), 'hex'];
}

const spelt = text => text.replace(/[\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]/g, c => `\\u${c.charCodeAt(0).toString(16)}`);

function shown(datum) {
  if (!datum) return faint('null');
  if (datum.json) return el('div', {}, el('pre', {}, spelt(datum.json)), badge(`schema ${datum.schema}`));
  const [text, kind] = readable(datum);
  const notes = [kind, datum.size === 0 && 'empty', atob(datum.bytes).length < datum.size && `the start of ${bytes(datum.size)}`, datum.problem && `as schema ${datum.schema}: ${datum.problem}`];
  return el('div', {}, el('pre', {}, text), faint(notes.filter(Boolean).join(' · ')));
}

function time(ms) {
  const date = new Date(ms - new Date(ms).getTimezoneOffset() * 60e3);
  return ms < 0 || isNaN(date) ? '–' : date.toISOString().replace('T', ' ').slice(0, -1);
}

export function browser(topic) {
  let page = null, rows = [], asked = 0;
  const list = table('messages', [
    ['Offset', m => count(m.offset)], ['Time', m => time(m.time), 'whole'], ['Key', m => shown(m.key)], ['Value', m => shown(m.value)],
    ['Headers', m => el('pre', {}, m.headers.map(h => `${spelt(h.key)}: ${h.value ? readable(h.value)[0] : 'null'}`).join('\n'))],
  ], 'No messages here.');
  const status = el('span', {role: 'status'});

  // load drops its answer if another has been asked for meanwhile.
  async function load(where, adding) {
    const mine = ++asked, got = await call('messages', {topic, partition: partition.value || 0, ...where}).catch(error => error);
    if (mine !== asked) return;
    const failed = got instanceof Error;
    [status.className, status.textContent] = failed ? ['bad', got.message] : ['faint', got.end > got.start ? `The partition has the offsets ${count(got.start)} to ${count(got.end - 1)}` : ''];
    if (failed && adding) return;
    page = failed ? null : got;
    rows = [...(page?.messages.toReversed() ?? []), ...(adding ? rows : [])].slice(0, tailRecords);
    [older.disabled, newer.disabled] = [!page || (adding ? rows.at(-1)?.offset ?? page.from : page.from) <= page.start, !page || page.next >= page.end];
    list.show(rows);
  }

  const tailing = () => tail.getAttribute('aria-pressed') === 'true';
  function go(where) {
    tail.setAttribute('aria-pressed', false);
    return load(where);
  }
  const partition = el('input', {id: 'partition', type: 'number', min: 0, value: 0, onchange: () => load({})});
  const offset = el('input', {id: 'offset', type: 'number', min: 0, onchange: () => go(offset.value ? {offset: offset.value} : {})});
  const at = el('input', {id: 'time', type: 'datetime-local', step: 1, onchange: () => go(at.value ? {time: Math.max(+new Date(at.value), 0)} : {})});
  const older = el('button', {id: 'older', onclick: () => go({offset: Math.max(Math.min(rows.at(-1)?.offset ?? page.from, page.from) - pageRecords, 0)})}, 'Older');
  const newer = el('button', {id: 'newer', onclick: () => go({offset: page.next})}, 'Newer');
  const tail = el('button', {id: 'tail', 'aria-pressed': 'false', onclick() { tail.setAttribute('aria-pressed', !tailing()); if (tailing()) load({}); }}, 'Tail');

  const target = el('input', {name: 'partition', type: 'number', min: 0, value: 0, required: ''});
  const producer = form('produce', 'Produce a message', 'Produce', [
    field('Key (empty for none)', el('input', {name: 'key'})), field('Value', el('textarea', {name: 'value', rows: 5})), field('Partition', target),
    field('No value: a tombstone', el('input', {name: 'tombstone', type: 'checkbox'})),
  ], async given => {
    await call('messages', {}, {topic, partition: +given.partition, key: given.key || null, value: 'tombstone' in given ? null : given.value});
    partition.value = given.partition;
    await load({});
  });

  async function refresh(partitions) {
    partition.max = target.max = partitions - 1;
    if (asked === 0 || tailing() && (!page || page.next < page.end)) await load({}); // a tail that has fallen behind skips ahead
    else if (tailing()) await load({offset: page.next}, true);
  }
  const tools = [field('Partition', partition), field('From offset', offset), field('From time', at), tail];
  return {producer, refresh, node: card('Messages', tools, list.node, el('div', {class: 'bar pager'}, status, older, newer))};
}
