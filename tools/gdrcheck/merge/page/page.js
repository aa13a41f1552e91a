// Folding, links to nodes and the filter. The page can be read without any of it.
'use strict';
document.documentElement.classList.remove('scriptless');
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

function toggleFold(button) {
  const open = button.getAttribute('aria-expanded') != 'true';
  button.setAttribute('aria-expanded', open);
  all(`[data-fold="${button.dataset.unfolds}"]`).forEach(
    row => row.classList.toggle('folded', !open));
}

function setOpen(node, open) {
  const packed = node.querySelector('noscript');
  if (packed) packed.parentNode.innerHTML = packed.textContent;
  node.classList.toggle('open', open);
  node.querySelector('button').setAttribute('aria-expanded', open);
}

function reveal(hash) {
  const node = /^#node\d+$/.test(hash) && document.querySelector(hash);
  if (!node) return;
  node.hidden = false;
  node.classList.remove('folded');
  setOpen(node, true);
  node.scrollIntoView();
}

function numbersOf(element) {
  return element.dataset.nodes.split(' ').flatMap(range => {
    const [first, last] = range.split('-').map(Number);
    return Array.from({length: last - first + 1}, (_, i) => first + i);
  });
}

// Leaves out the names of nodes, since one name would match all that are listed beside it.
function wordsOf(element) {
  const copy = element.cloneNode(true);
  all('.hosts, .fold, thead, [data-nodes], details', copy).forEach(part => part.remove());
  return copy.textContent.toLowerCase();
}

let nodes, parts;
function index() {
  nodes = [];
  for (const row of all('.node'))
    nodes[row.id.slice(4)] = {row, words: [...row.rows[0].cells].slice(0, 2).map(
      cell => cell.textContent.toLowerCase()).join(' ')};
  const entryWords = new Map();
  parts = all('[data-nodes]').map(element => {
    const entry = element.closest('.entry');
    if (!entryWords.has(entry)) entryWords.set(entry, wordsOf(entry));
    const words = `${wordsOf(element)} ${entryWords.get(entry)}`;
    return {element, entry, words, numbers: numbersOf(element)};
  });
}

// A node and an entry that lists it are shown if each term is in one of the two.
function applyFilter(text) {
  if (!nodes) index();
  const terms = text.toLowerCase().split(/\s+/).filter(term => term);
  const fits = (node, wanted) => wanted.every(term => node.words.includes(term));
  document.body.classList.toggle('filtering', terms.length > 0);
  const found = new Set(nodes.filter(node => fits(node, terms)));
  parts.forEach(part => part.entry.hidden = true);
  for (const part of parts) {
    const wanted = terms.filter(term => !part.words.includes(term));
    const hits = part.numbers.map(number => nodes[number]).filter(node => fits(node, wanted));
    hits.forEach(node => found.add(node));
    part.element.hidden = !hits.length;
    if (hits.length) part.entry.hidden = false;
  }
  nodes.forEach(node => node.row.hidden = !found.has(node));
  for (const section of all('section[id]'))
    section.hidden = !section.querySelector('.entry:not([hidden])');
  document.getElementById('shown').value =
    found.size < nodes.length ? `${found.size} of ${nodes.length} nodes` : '';
}

document.addEventListener('input', ({target}) => applyFilter(target.value));
document.addEventListener('click', ({target}) => {
  const node = target.matches('.node button') && target.closest('.node');
  if (node) setOpen(node, !node.classList.contains('open'));
  if (target.dataset.unfolds) toggleFold(target);
  if (target.matches('a')) reveal(target.hash);
});
document.addEventListener('DOMContentLoaded', () => reveal(location.hash));
