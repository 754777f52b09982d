// Lists what is wrong with a report as the browser has laid it out, with everything unfolded.
(() => {
  const faults = new Set();
  const all = (selector, root = document) => [...root.querySelectorAll(selector)];
  const folded = all("details:not([open])");
  for (const details of folded) details.open = true;

  const page = document.documentElement;
  if (page.scrollWidth > page.clientWidth) faults.add(`the page scrolls sideways, to ${page.scrollWidth} px`);
  for (const element of all("script, img, iframe, a, link, form")) faults.add(`an element ${element.localName}`);
  if (/NaN|Inf\b|%!/.test(document.body.innerHTML)) faults.add("a number went wrong");

  for (const svg of all("svg:not([aria-hidden])")) {
    if (!svg.closest("[role=img], [aria-hidden]")?.matches("[aria-label]:not([aria-label='']), [aria-hidden]")) faults.add("a chart has no text alternative");
  }

  const labels = all("svg text").map(text => ({text, box: text.getBoundingClientRect()})).filter(label => label.box.width > 0);
  labels.forEach(({text, box}, i) => {
    const name = `the label "${text.textContent}"`;
    if (box.height < 12) faults.add(`${name} is too small`);
    const frame = (text.closest("g")?.querySelector("rect") ?? text.closest(".chart") ?? page).getBoundingClientRect();
    if (box.left < frame.left - 1 || box.right > frame.right + 1 || box.top < frame.top - 1 || box.bottom > frame.bottom + 1) faults.add(`${name} sticks out`);
    for (const other of labels.slice(0, i)) {
      const o = other.box;
      if (box.left < o.right && o.left < box.right && box.top < o.bottom - 1 && o.top < box.bottom - 1) faults.add(`${name} overlaps "${other.text.textContent}"`);
    }
  });

  // Every value of a table is in sight, whole, and under a heading.
  for (const frame of all("div:has(> table)")) {
    if (frame.scrollWidth > frame.clientWidth + 1) faults.add(`the table "${frame.ariaLabel}" scrolls sideways`);
  }
  for (const cell of all("th, td")) {
    if (getComputedStyle(cell).position !== "static") faults.add(`the cell "${cell.textContent}" is pinned over others`);
    if (cell.scrollWidth > cell.clientWidth + 1) faults.add(`the cell "${cell.textContent}" is cut`);
  }
  for (const table of all("table").filter(table => !table.tHead?.checkVisibility())) {
    for (const cell of all("tbody td:not(:empty)", table)) {
      const heading = table.tHead?.rows[0].cells[cell.cellIndex].textContent;
      const shown = getComputedStyle(cell, "::before").content;
      if (shown === "none" || heading && shown === '""') faults.add(`the cell "${cell.textContent}" has no heading`);
    }
  }

  // A flag or a figure stays on one line.
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const node = texts.currentNode;
    if (node.parentElement.closest("svg, samp")) continue;

    const unbreakable = node.parentElement.matches(".figure") ? /\d[\d.,]*/g : /--[a-z][a-z-]*/g;
    for (const match of node.data.matchAll(unbreakable)) {
      const range = new Range();
      range.setStart(node, match.index);
      range.setEnd(node, match.index + match[0].length);
      const lines = new Set([...range.getClientRects()].map(box => Math.round(box.top)));
      if (lines.size > 1) faults.add(`${match[0]} breaks across lines`);
    }
  }

  // The names that JSON has for counts are not for people.
  const rawName = document.body.textContent.match(/\b(\w+_(seconds|periods)|row_count|p50)\b/);
  if (rawName) faults.add(`the raw field name ${rawName[0]}`);

  // Contrast is as WCAG defines it: 4.5 for text and 3 for marks.
  const luminance = colour => {
    const scale = colour.startsWith("color(") ? 1 : 255;
    const [r, g, b] = colour.match(/[\d.]+/g).map(v => v / scale).map(v => v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const background = element => {
    const colour = getComputedStyle(element).backgroundColor;
    return colour === "rgba(0, 0, 0, 0)" ? background(element.parentElement) : colour;
  };
  const contrast = (element, colour, least) => {
    const ratio = luminance(colour) / luminance(background(element));
    if (Math.max(ratio, 1 / ratio) < least) faults.add(`${colour} has too little contrast with ${background(element)}`);
  };
  for (const element of all("body *:not(title)")) {
    if ([...element.childNodes].some(node => node.nodeType === Node.TEXT_NODE && node.data.trim())) {
      const style = getComputedStyle(element);
      contrast(element, style.color, 4.5);
      if (parseFloat(style.fontSize) < 12) faults.add(`"${element.textContent}" is too small`);
    }
  }
  for (const mark of all("use, .solid, .hatched")) contrast(mark, getComputedStyle(mark).fill, 3);

  for (const details of folded) details.open = false;
  return [...faults];
})()
