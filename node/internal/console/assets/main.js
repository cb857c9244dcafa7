import {call} from './parts.js';
import {clusterPage, noteTraffic} from './cluster.js';
import {topicPage, topicsPage} from './topics.js';
import {groupPage, groupsPage} from './groups.js';

const refreshMs = 2000;
const [view, verdict, trouble] = ['view', 'verdict', 'trouble'].map(id => document.getElementById(id));
let page, timer;

async function refresh() {
  const mine = page;
  let failure = null;
  try {
    const cluster = await call('cluster').catch(error => {
      [verdict.textContent, verdict.className] = ['Unreachable', 'badge bad'];
      throw error;
    });
    const n = cluster.problems.length;
    [verdict.textContent, verdict.className] = n ? [`${n} problem${n > 1 ? 's' : ''}`, 'badge bad'] : ['Healthy', 'badge good'];
    noteTraffic(cluster);
    if (mine === page) await page.show(cluster);
  } catch (error) {
    failure = error.message;
  }
  if (mine !== page) return;
  [trouble.hidden, trouble.textContent, view.dataset.loaded] = [!failure, failure, true];
  timer = setTimeout(refresh, refreshMs);
}

function decoded(text) {
  try { return decodeURIComponent(text); } catch { return text; }
}

function navigate(event) {
  const [, section = 'cluster', name] = location.hash.match(/^#\/(topics|groups)(?:\/(.*))?$/) ?? [];
  const [all, one] = {cluster: [clusterPage], topics: [topicsPage, topicPage], groups: [groupsPage, groupPage]}[section];
  page = name === undefined ? all() : one(decoded(name));
  view.replaceChildren(...page.nodes);
  delete view.dataset.loaded;
  for (const a of document.querySelectorAll('nav a')) a.ariaCurrent = a.dataset.section === section ? 'page' : null;
  document.title = `${view.querySelector('h1').textContent} · Odradek`;
  if (event) view.querySelector('h1').focus();
  clearTimeout(timer);
  refresh();
}

addEventListener('hashchange', navigate);
addEventListener('keydown', event => {
  const search = view.querySelector('[type=search]');
  if (event.key === '/' && search && !event.target.matches('input, textarea, select')) {
    event.preventDefault();
    search.focus();
  }
});
navigate();
