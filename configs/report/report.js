// Filters the findings, copies commands and opens folded parts. Pages read without it.
'use strict';

// Set before the list is parsed, so that thousands of rows are never laid out.
document.documentElement.classList.add('js');

const ROWS_AT_A_TIME = 200;

function textOf(row) {
  const walker = document.createTreeWalker(row, NodeFilter.SHOW_TEXT);
  const parts = [];
  while (walker.nextNode()) parts.push(walker.currentNode.data);
  return parts.join(' ').toLowerCase();
}

function setUpList(form) {
  const rows = [...document.querySelectorAll('#findings tbody tr')];
  const fields = [...form.elements].filter((field) => field.name);
  const more = document.getElementById('more');
  const number = (n) => n.toLocaleString('en');
  let texts;
  let shown = [];

  function show(limit) {
    const words = form.q.value.toLowerCase().split(/\s+/).filter(Boolean);
    const chosen = fields.filter((field) => field !== form.q && field.value);
    if (words.length > 0) texts ??= rows.map(textOf);
    const matches = rows.filter((row, i) =>
      words.every((word) => texts[i].includes(word)) &&
      chosen.every((field) => row.dataset[field.name].split('\n').includes(field.value)));
    for (const row of shown) row.classList.remove('shown');
    shown = matches.slice(0, limit);
    for (const row of shown) row.classList.add('shown');
    more.hidden = shown.length === matches.length;
    document.getElementById('tally').textContent =
      (matches.length < rows.length ? `${number(matches.length)} of ` : '') +
      `${number(rows.length)} finding${rows.length === 1 ? '' : 's'}` +
      (more.hidden ? '' : `; the first ${number(shown.length)} are shown`);
  }

  // The filters live in the address, so that links and the Back button keep them.
  function readAddress() {
    const values = new URLSearchParams(location.hash.slice(1));
    for (const field of fields) {
      field.value = values.get(field.name) ?? '';
      if (field.selectedIndex < 0) field.selectedIndex = 0;
    }
    show(ROWS_AT_A_TIME);
  }

  function writeAddress() {
    show(ROWS_AT_A_TIME);
    const values = fields.filter((field) => field.value).map((field) => [field.name, field.value]);
    history.replaceState(null, '', `#${new URLSearchParams(values)}`);
  }

  form.addEventListener('input', writeAddress);
  form.addEventListener('change', (event) => event.target !== form.q && writeAddress());
  form.addEventListener('submit', (event) => event.preventDefault());
  form.addEventListener('reset', () => {
    for (const field of fields) field.value = '';
    writeAddress();
  });
  more.addEventListener('click', () => {
    const next = shown.length;
    show(next + ROWS_AT_A_TIME);
    shown[next].querySelector('a').focus();
  });
  document.addEventListener('keydown', (event) => {
    if (event.key !== '/' || event.target === form.q) return;
    event.preventDefault();
    form.q.focus();
  });
  addEventListener('hashchange', readAddress);
  readAddress();
}

async function copy(button) {
  const code = button.parentElement.querySelector('code');
  try {
    await navigator.clipboard.writeText(`${code.textContent}\n`);
    button.textContent = 'Copied';
  } catch {
    // Browsers keep the clipboard from pages served over plain HTTP.
    getSelection().selectAllChildren(code);
    button.textContent = 'Selected';
  }
  button.addEventListener('blur', () => (button.textContent = 'Copy'), {once: true});
}

function unfold(hash) {
  const target = document.getElementById(hash.slice(1));
  if (target instanceof HTMLDetailsElement) target.open = true;
}

document.addEventListener('click', (event) => {
  if (event.target.matches('.copy')) copy(event.target);
  unfold(event.target.closest('.matrix a')?.hash ?? '');
});

// Paper cannot be unfolded.
addEventListener('beforeprint', () => {
  const folded = document.querySelectorAll('#attempts details:not([open]):has(.state.this)');
  for (const cell of folded) cell.open = true;
});

document.addEventListener('DOMContentLoaded', () => {
  const form = document.getElementById('filters');
  if (form) setUpList(form);
  unfold(location.hash);
});
