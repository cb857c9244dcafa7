import {badge, bytes, call, card, count, el, faint, field, filter, form, heading, link, table} from './parts.js';
import {browser} from './messages.js';

function state(t) {
  if (t.leaderless) return badge(`${count(t.leaderless)} without a leader`, 'bad');
  return t.lagging ? badge(`${count(t.lagging)} under-replicated`, 'bad') : badge('in sync', 'good');
}

export function topicsPage() {
  let all = [];
  const list = table('topics', [
    ['Name', t => link('topics', t.name)], ['State', state], ['Partitions', t => count(t.partitions), 'number'],
    ['Replicas', t => count(t.factor), 'number'], ['Size', t => bytes(t.size), 'number'],
  ], 'No topics.');
  const draw = () => list.show(all.filter(t => search.passes(t.name) && (internal.checked || !t.internal)));
  const search = filter('Filter topics', draw), internal = el('input', {type: 'checkbox', onchange: draw});
  const number = name => el('input', {name, type: 'number', min: 1, max: 32767, placeholder: 'default'});
  const create = form('create', 'Create a topic', 'Create', [
    field('Name', el('input', {name: 'name', required: '', maxlength: 249})), field('Partitions', number('partitions')), field('Replicas', number('factor')),
    field('Compacted: keep the last record of each key', el('input', {name: 'compact', type: 'checkbox'})),
  ], async given => {
    await call('topic', {}, {name: given.name, partitions: +given.partitions, factor: +given.factor, compact: 'compact' in given});
    location.hash = link('topics', given.name).hash;
  });
  return {nodes: [heading('Topics', field('Internal', internal), search.node, create), el('section', {}, list.node)], show(cluster) { all = cluster.topic_list; draw(); }};
}

export function topicPage(name) {
  const summary = faint(''), messages = browser(name);
  const partitions = table('partitions', [
    ['Partition', p => count(p.index)], ['Leader', p => p.leader < 0 ? badge('none', 'bad') : count(p.leader)], ['Replicas', p => p.replicas.join(', ')],
    ['In sync', p => el('span', {class: p.isr.length < p.replicas.length ? 'bad' : ''}, p.isr.join(', ') || 'none')],
    ['First offset', p => count(p.start), 'number'], ['End', p => count(p.end), 'number'], ['Size', p => bytes(p.size), 'number'],
  ], 'No partitions.');
  async function show() {
    const rows = await call('topic', {name});
    summary.textContent = `${count(rows.length)} partitions, ${bytes(rows.reduce((sum, p) => sum + p.size, 0))}`;
    partitions.show(rows);
    await messages.refresh(rows.length);
  }
  return {show, nodes: [heading(name, summary, messages.producer), messages.node, card('Partitions', [], partitions.node)]};
}
