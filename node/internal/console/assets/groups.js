import {badge, call, card, count, el, faint, field, filter, form, heading, link, table} from './parts.js';
import {chart, remember} from './chart.js';

const lags = new Map(), allLag = [];

function noteLag(id, lag) {
  if (!lags.has(id)) lags.set(id, []);
  remember(lags.get(id), [lag]);
}

const state = g => badge(g.state, g.state === 'Stable' ? 'good' : '');

export function groupsPage() {
  let all = [];
  const list = table('groups', [
    ['Group', g => link('groups', g.id)], ['State', state], ['Protocol', g => g.type], ['Members', g => count(g.members), 'number'], ['Lag', g => count(g.lag), 'number'],
  ], 'No groups.');
  const draw = () => list.show(all.filter(g => search.passes(g.id))), search = filter('Filter groups', draw);
  const lag = chart('lag', 'Lag of all groups', ['records'], count);
  async function show() {
    const answer = await call('groups');
    all = answer.groups;
    all.forEach(g => noteLag(g.id, g.lag));
    remember(allLag, [all.reduce((sum, g) => sum + g.lag, 0)]);
    lag.show(allLag);
    draw();
    if (answer.missing) throw new Error(`Some groups may be missing: ${answer.missing}`);
  }
  return {show, nodes: [heading('Groups', search.node), el('div', {class: 'row wide'}, el('section', {}, list.node), lag.node)]};
}

export function groupPage(id) {
  const summary = el('span'), lag = chart('lag', 'Lag', ['records'], count), topics = el('datalist', {id: 'known'});
  const members = table('members', [
    ['Client', m => el('span', {title: m.id}, m.client || m.id)], ['Host', m => m.host], ['Partitions', m => count(m.partitions), 'number'],
  ], 'No members.');
  const positions = table('positions', [
    ['Topic', p => link('topics', p.topic)], ['Partition', p => count(p.partition)],
    ['Committed', p => count(p.offset), 'number'], ['End', p => count(p.end), 'number'], ['Lag', p => count(p.lag), 'number'],
  ], 'It has committed nothing.');

  const topic = el('input', {name: 'topic', list: 'known', required: ''}), at = el('input', {name: 'at', type: 'datetime-local', step: 1, required: '', disabled: ''});
  const choices = [['the first record', -2], ['the end', -1], ['a time', 'at']].map(([text, value]) => el('option', {value}, text));
  const to = el('select', {name: 'to', onchange() { at.disabled = to.value !== 'at'; }}, ...choices);
  const reset = form('reset', 'Reset offsets', 'Reset', [
    faint('This moves the group in every partition of the topic. Its members must be stopped.'), field('Topic', topic), topics, field('To', to), field('Time', at),
  ], async given => {
    await call('reset', {}, {group: id, topic: given.topic, time: given.to === 'at' ? Math.max(+new Date(given.at), 0) : +given.to});
    await show();
  });

  async function show() {
    const group = await call('group', {id}), names = [...new Set(group.positions.map(p => p.topic))];
    summary.replaceChildren(state(group));
    if (!reset.querySelector('dialog').open) {
      topics.replaceChildren(...names.map(value => el('option', {value})));
      topic.value ||= names[0] ?? '';
    }
    noteLag(id, group.positions.reduce((sum, p) => sum + Math.max(p.lag, 0), 0));
    lag.show(lags.get(id));
    members.show(group.members);
    positions.show(group.positions);
  }
  return {show, nodes: [heading(id, summary, reset), el('div', {class: 'row wide'}, card('Members', [], members.node), lag.node), card('Offsets', [], positions.node)]};
}
