import {badge, bytes, card, count, el, faint, heading, table} from './parts.js';
import {chart, remember} from './chart.js';

const throughput = [], records = [];
let last = null;

// noteTraffic turns the brokers' counters into rates. That of a broker that has restarted begins anew.
export function noteTraffic(cluster) {
  const now = {at: performance.now(), traffic: new Map(cluster.broker_list.filter(b => b.traffic).map(b => [b.id, b.traffic]))};
  const rate = name => [...now.traffic].reduce((sum, [id, t]) => sum + Math.max(t[name] - (last.traffic.get(id) ?? t)[name], 0), 0) / (now.at - last.at) * 1e3;
  if (last && now.at - last.at < 1500) return;
  if (last && now.traffic.size > 0) {
    remember(throughput, [rate('bytes_in'), rate('bytes_out')]);
    remember(records, [rate('records_in')]);
  }
  last = now;
}

export function clusterPage() {
  const name = faint(''), tiles = el('div', {id: 'tiles', class: 'row'}), list = el('ul'), problems = card('Problems', [], list);
  const limited = faint('Sizes, traffic and the state of disks need Describe on the cluster.');
  const flow = chart('throughput', 'Bytes a second', ['in', 'out'], bytes, 1024), rate = chart('records', 'Records a second', ['in'], count);
  const brokers = table('brokers', [
    ['Broker', b => el('span', {}, `${b.id} `, b.controls ? badge('controller') : '')],
    ['State', b => b.up ? badge('up', 'good') : badge('down', 'bad')],
    ['Address', b => b.address], ['Rack', b => b.rack || '–'],
    ['Leaders', b => count(b.leaders), 'number'], ['Replicas', b => count(b.replicas), 'number'],
    ['Stored', b => bytes(b.size), 'number'], ['Free', b => bytes(b.free), 'number'],
  ], 'No broker has registered.');
  [problems.id, problems.hidden, limited.hidden] = ['problems', true, true];

  function show(cluster) {
    const all = cluster.broker_list, tile = (label, value) => el('div', {class: 'tile'}, el('span', {}, label), el('b', {}, value));
    [name.textContent, problems.hidden, limited.hidden] = [cluster.cluster, cluster.problems.length === 0, !cluster.limited];
    tiles.replaceChildren(
      tile('Brokers up', `${all.filter(b => b.up).length} of ${all.length}`), tile('Controller', cluster.controller < 0 ? '–' : `node ${cluster.controller}`),
      tile('Topics', count(cluster.topics)), tile('Partitions', count(cluster.partitions)), tile('Stored', bytes(all.reduce((sum, b) => sum + b.size, 0))));
    list.replaceChildren(...cluster.problems.map(text => el('li', {class: 'bad'}, text)));
    flow.show(throughput);
    rate.show(records);
    brokers.show(all.map(b => ({...b, controls: b.id === cluster.controller})));
  }
  return {show, nodes: [heading('Cluster', name), problems, limited, tiles, el('div', {class: 'row wide'}, flow.node, rate.node), card('Brokers', [], brokers.node)]};
}
