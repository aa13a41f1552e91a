'use strict';
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const [filter, trouble, shown] = ['filter', 'trouble', 'shown'].map(
  id => document.getElementById(id));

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
  setOpen(node, true);
  node.scrollIntoView();
}

function numbersOf(element) {
  return element.dataset.nodes.split(' ').flatMap(range => {
    const [first, last] = range.split('-').map(Number);
    return Array.from({length: last - first + 1}, (_, i) => first + i);
  });
}

// Without the names of nodes, or one name would bring in all that are listed beside it.
function wordsOf(element) {
  const copy = element.cloneNode(true);
  all('.hosts, li, details', copy).forEach(part => part.remove());
  return copy.textContent.toLowerCase();
}

let nodes, parts;
function index() {
  nodes = [];
  for (const row of all('.node'))
    nodes[row.id.slice(4)] = {row, words: [...row.rows[0].cells].slice(0, 2).map(
      cell => cell.textContent.toLowerCase()).join(' ')};
  parts = all('[data-nodes]').map(element => {
    const entry = element.closest('.entry');
    const words = wordsOf(element) + (entry == element ? '' : ' ' + wordsOf(entry));
    return {element, entry, words, numbers: numbersOf(element)};
  });
}

// A node and an entry that lists it are shown if each term is in one of the two.
function applyFilter() {
  if (!nodes) index();
  const terms = filter.value.toLowerCase().split(/\s+/).filter(term => term);
  const fits = (node, wanted) => !(trouble.checked && node.row.classList.contains('fine')) &&
    wanted.every(term => node.words.includes(term));
  const found = new Set(nodes.filter(node => fits(node, terms)));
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
  shown.value = found.size < nodes.length ? `${found.size} of ${nodes.length} nodes` : '';
}

filter.addEventListener('input', applyFilter);
trouble.addEventListener('change', applyFilter);
document.addEventListener('click', ({target}) => {
  const node = target.matches('.node button') && target.closest('.node');
  if (node) setOpen(node, !node.classList.contains('open'));
  if (target.matches('a')) reveal(target.hash);
});
reveal(location.hash);
