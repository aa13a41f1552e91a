// Uses the pages in this document's frames as a reader would, and leaves what it saw as JSON.
'use strict';

function reader(id) {
  const page = document.getElementById(id).contentDocument;
  const shown = selector => [...page.querySelectorAll(selector)].filter(e => e.checkVisibility());
  const texts = selector => shown(selector).map(element => element.textContent.trim());
  const table = selector => shown(selector).map(row => [...row.cells].map(
    cell => (cell.firstChild?.textContent ?? '').trim()));
  return {
    page, shown, texts, table,
    click: (selector, text) => shown(selector).find(e => e.textContent == text).click(),
    filter(words) {
      const input = page.getElementById('filter');
      input.value = words;
      input.dispatchEvent(new Event('input', {bubbles: true}));
      return {nodes: texts('.node button'), failures: texts('#failures summary b'),
              messages: texts('#failures .message'), count: page.getElementById('shown').value};
    },
  };
}

function visitMixed({page, shown, texts, table, click, filter}) {
  const colour = name => getComputedStyle(shown('.node').find(
    node => node.querySelector('button').textContent == name).querySelector('.pass')).color;
  const seen = {
    first: page.body.firstElementChild.querySelector('h1').textContent,
    verdict: texts('#verdict tr'), notice: texts('#verdict .notice'),
    grid: table('#grid > * > tr'), failures: texts('#failures .entry'),
    differences: texts('#differences .entry'), skips: texts('#skips summary'),
    colours: ['good', 'sim', 'cut'].map(colour), closed: table('.matrix tr'),
  };
  click('#failures a', 'bad');
  seen.matrix = table('.matrix tr');
  click('.node button', 'bad');
  seen.closedAgain = table('.matrix tr');
  seen.filtered = Object.fromEntries(
    ['DEAD', 'einval', 'worse gdr.route', 'nowhere', ''].map(words => [words, filter(words)]));
  return seen;
}

function visitLarge({page, table, click, filter}) {
  const seen = {matricesAtFirst: page.querySelectorAll('.matrix').length, filtered: filter('n059')};
  click('.node button', 'n059');
  seen.matrix = table('.matrix tr');
  return seen;
}

function visitFabric({page, shown, texts, click, filter}) {
  const rows = selector => shown(selector + ' tr').map(
    row => [...row.cells].map(cell => cell.innerText.replace(/\s+/g, ' ').trim()));
  page.querySelectorAll('*').forEach(element => element.style.contentVisibility = 'visible');
  const seen = {
    problems: rows('#problems'), map: rows('#fabric'), perf: rows('#perf'), figures: rows('#figures'),
    bottom: shown('#fabric .fold')[0].getBoundingClientRect().bottom,
    grid: texts('#grid button'), warnings: texts('#warnings summary'), skips: texts('#skips summary'),
  };
  filter('n020');
  seen.filtered = [rows('#fabric').slice(1), texts('#grid button')];
  filter('');
  click('#fabric button', '60 nodes');
  click('#grid button', '61 nodes');
  seen.unfolded = [shown('#fabric tbody tr').length, shown('.node').length];
  return seen;
}

function visitHostile({page, shown}) {
  page.querySelectorAll('.node button').forEach(button => button.click());
  return {title: page.title, scripts: page.scripts.length, images: page.images.length,
          messages: [...page.querySelectorAll('.own')].map(line => line.textContent),
          attributes: [...new Set([...page.querySelectorAll('*')].flatMap(
            element => element.getAttributeNames()))]};
}

addEventListener('load', () => {
  const plain = reader('scriptless');
  document.body.textContent = JSON.stringify({
    mixed: visitMixed(reader('mixed')), large: visitLarge(reader('large')),
    fabric: visitFabric(reader('fabric')),
    hostile: [visitHostile(reader('hostile')), visitHostile(reader('packed'))],
    scriptless: {matrices: plain.shown('.matrix').length, folds: plain.shown('.fold').length,
                 filters: plain.shown('#filter').length},
  });
});
