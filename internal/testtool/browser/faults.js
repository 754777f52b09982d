// Lists what is wrong with a page as the browser has laid it out. It opens every fold, and leaves them open.
(() => {
  const faults = new Set();
  const page = document.documentElement;
  const all = (selector, root = document) => [...root.querySelectorAll(selector)];

  // The page of serve has a script, links and forms. Its matrix of periods scrolls under the names of the tasks.
  const isLive = document.querySelector("#view") !== null;
  const forbidden = isLive ? "img, iframe, body script" : "script, img, iframe, a, link, form";

  // The least size of text, in pixels.
  const minTextSize = 12;

  function checkDocument() {
    if (page.scrollWidth > page.clientWidth) {
      faults.add(`the page scrolls sideways, to ${page.scrollWidth} px`);
    }
    for (const element of all(forbidden)) {
      faults.add(`an element ${element.localName}`);
    }
    if (/NaN|Inf\b|%!/.test(document.body.innerHTML)) {
      faults.add("a number went wrong");
    }

    // The names that JSON has for counts are not for people.
    const rawName = document.body.textContent.match(/\b(\w+_(seconds|periods)|row_count|p50)\b/);
    if (rawName) {
      faults.add(`the raw field name ${rawName[0]}`);
    }
  }

  function checkTextAlternatives() {
    for (const svg of all("svg:not([aria-hidden])")) {
      const image = svg.closest("[role=img], [aria-hidden]");
      if (!image?.matches("[aria-label]:not([aria-label='']), [aria-hidden]")) {
        faults.add("a chart has no text alternative");
      }
    }
  }

  // Both of these allow a pixel for rounding.
  function isWithin(box, frame) {
    const across = box.left >= frame.left - 1 && box.right <= frame.right + 1;
    const down = box.top >= frame.top - 1 && box.bottom <= frame.bottom + 1;
    return across && down;
  }

  function overlap(a, b) {
    const across = a.left < b.right && b.left < a.right;
    const down = a.top < b.bottom - 1 && b.top < a.bottom - 1;
    return across && down;
  }

  // A label of a chart can be read, stays in its box or its chart, and covers no other.
  function checkLabels() {
    const earlier = [];
    for (const label of all("svg text")) {
      // Each read of a DOMRect's field is a call into the browser, so they are copied once.
      const box = label.getBoundingClientRect().toJSON();
      if (box.width === 0) {
        continue;
      }

      const name = `the label "${label.textContent}"`;
      if (box.height < minTextSize) {
        faults.add(`${name} is too small`);
      }

      const frame = label.closest("g")?.querySelector("rect") ?? label.closest(".chart") ?? page;
      if (!isWithin(box, frame.getBoundingClientRect())) {
        faults.add(`${name} sticks out`);
      }

      for (const other of earlier) {
        if (overlap(box, other.box)) {
          faults.add(`${name} overlaps "${other.label.textContent}"`);
        }
      }
      earlier.push({ label, box });
    }
  }

  // Every value of a table is in sight, whole, and under a heading.
  function checkTables() {
    for (const table of all("table:not(.matrix *)")) {
      const frame = table.parentElement;
      if (frame.scrollWidth > frame.clientWidth + 1) {
        faults.add(`the table "${frame.ariaLabel}" scrolls sideways`);
      }
      if (!table.tHead?.checkVisibility()) {
        checkHeadingsInCells(table);
      }
    }

    for (const cell of all(":is(th, td):not(.matrix *)")) {
      if (getComputedStyle(cell).position !== "static") {
        faults.add(`the cell "${cell.textContent}" is pinned over others`);
      }
      if (cell.scrollWidth > cell.clientWidth + 1) {
        faults.add(`the cell "${cell.textContent}" is cut`);
      }
    }
  }

  // Where the row of headings is hidden, each cell shows its own.
  function checkHeadingsInCells(table) {
    for (const cell of all("tbody td:not(:empty)", table)) {
      const heading = table.tHead?.rows[0].cells[cell.cellIndex].textContent;
      const shown = getComputedStyle(cell, "::before").content;
      if (shown === "none" || (heading && shown === '""')) {
        faults.add(`the cell "${cell.textContent}" has no heading`);
      }
    }
  }

  // The browser keeps every range up to date until it is collected, so one serves for all.
  const range = new Range();

  // A flag or a figure stays on one line.
  function checkLineBreaks(node) {
    const element = node.parentElement;
    if (element.closest("svg, samp")) {
      return;
    }

    const unbreakable = element.matches(".figure") ? /\d[\d.,]*/g : /--[a-z][a-z-]*/g;
    for (const match of node.data.matchAll(unbreakable)) {
      range.setStart(node, match.index);
      range.setEnd(node, match.index + match[0].length);

      const tops = [...range.getClientRects()].map((box) => Math.round(box.top));
      if (new Set(tops).size > 1) {
        faults.add(`${match[0]} breaks across lines`);
      }
    }
  }

  // This is the relative luminance of WCAG, plus the 0.05 that its contrast adds.
  function luminance(colour) {
    const scale = colour.startsWith("color(") ? 1 : 255;
    const linear = (value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
    const [red, green, blue] = colour.match(/[\d.]+/g).map((value) => linear(value / scale));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
  }

  // The cells of a table share their ancestors, so each background is looked up once.
  const backgrounds = new Map();

  function backgroundOf(element) {
    if (!backgrounds.has(element)) {
      const own = getComputedStyle(element).backgroundColor;
      const isTransparent = own === "rgba(0, 0, 0, 0)";
      backgrounds.set(element, isTransparent ? backgroundOf(element.parentElement) : own);
    }
    return backgrounds.get(element);
  }

  function checkContrast(element, colour, least) {
    const background = backgroundOf(element);
    const ratio = luminance(colour) / luminance(background);
    if (Math.max(ratio, 1 / ratio) < least) {
      faults.add(`${colour} has too little contrast with ${background}`);
    }
  }

  // WCAG asks for a contrast of 4.5 for text, and of 3 for marks.
  function checkTexts() {
    const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
      const node = walker.currentNode;
      const element = node.parentElement;
      if (node.data.trim() === "" || element.localName === "title") {
        continue;
      }

      const style = getComputedStyle(element);
      checkContrast(element, style.color, 4.5);
      if (parseFloat(style.fontSize) < minTextSize) {
        faults.add(`"${element.textContent}" is too small`);
      }
      checkLineBreaks(node);
    }
  }

  function checkMarks() {
    for (const mark of all("use, .solid, .hatched")) {
      checkContrast(mark, getComputedStyle(mark).fill, 3);
    }
  }

  for (const details of all("details:not([open])")) {
    details.open = true;
  }

  checkDocument();
  checkTextAlternatives();
  checkLabels();
  checkTables();
  checkTexts();
  checkMarks();
  return [...faults];
})();
