// The page works without this script, but for its logs. This keeps a view up to date, follows a log, and moves the focus
// among marks by the arrow keys.

const versionHeader = "Hatbus-Version";
const nextHeader = "Hatbus-Next";

// These are in milliseconds: the time between two questions, and the longest wait for an answer.
const pause = 1000;
const patience = 8000;

// A log shows so many characters of its end. More would make the tab slow.
const longestLog = 200_000;

/** @param {number} milliseconds */
const wait = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/**
 * Finds an element that the page is sure to have.
 * @param {string} selector
 * @param {ParentNode} root
 */
function one(selector, root = document) {
  const element = root.querySelector(selector);
  if (!(element instanceof HTMLElement)) {
    throw new Error(`the page has no ${selector}`);
  }
  return element;
}

/** @param {string} selector @param {ParentNode} root @returns {HTMLElement[]} */
const all = (selector, root = document) =>
  [...root.querySelectorAll(selector)].filter((element) => element instanceof HTMLElement);

// ---- Staying up to date ----

/** @param {string} text is empty while the server answers */
function sayOfConnection(text) {
  const banner = one("#connection");
  if (banner.textContent !== text) {
    banner.textContent = text;
  }
  banner.hidden = text === "";
}

async function refresh() {
  const view = one("#view");
  const answer = await fetch(location.href, {
    headers: { [versionHeader]: view.dataset.version ?? "" },
    signal: AbortSignal.timeout(patience),
  });

  if (answer.status === 401 || answer.status === 403) {
    sayOfConnection("serve no longer accepts this page's token. Open the link that it has printed.");
    return;
  }
  if (answer.status !== 204) {
    const fresh = new DOMParser().parseFromString(await answer.text(), "text/html");
    merge(view, one("#view", fresh));
    document.title = fresh.title;
  }
  sayOfConnection("");
}

/**
 * Changes only what differs, and leaves alone what the visitor has typed, unfolded or moved to.
 * @param {HTMLElement} view
 * @param {HTMLElement} fresh
 */
function merge(view, fresh) {
  Idiomorph.morph(view, fresh, {
    callbacks: {
      beforeNodeMorphed(old, next) {
        if (old instanceof HTMLInputElement) {
          return old.type === "hidden";
        }
        if (old instanceof HTMLElement && next instanceof HTMLElement && old.dataset.log) {
          const isSame = old.dataset.log === next.dataset.log;
          old.dataset.ended = next.dataset.ended;
          return !isSame;
        }
        return true;
      },
      beforeAttributeUpdated: (name) => name !== "open" && name !== "tabindex",
    },
  });
  equip();
}

async function stayUpToDate() {
  // The answer to a form that was refused has no address of its own.
  while (one("#view").dataset.version) {
    await wait(document.querySelector("#replaying") ? pause / 4 : pause);
    if (document.hidden) {
      continue;
    }

    try {
      await refresh();
    } catch {
      sayOfConnection("The connection to serve is lost, so this may be out of date. Trying again…");
    }
  }
}

// ---- Logs ----

/** The address of the log that each element is following. @type {WeakMap<HTMLElement, string>} */
const followed = new WeakMap();

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the codes by which a terminal is coloured
const colours = /\u001b\[[0-9;]*m/g;

/** @param {HTMLElement} box @param {string} address */
async function followLog(box, address) {
  const decoder = new TextDecoder();
  const parts = [];
  let text = "";
  let after = "0";

  while (box.isConnected && followed.get(box) === address) {
    // A log is whole once its attempt has ended, so the end is learned before the log is read.
    const hasEnded = box.dataset.ended === "true";
    const part = await fetchPart(`${address}?after=${after}`);

    if (part?.bytes.byteLength) {
      after = part.next;
      parts.push(part.bytes);
      text = (text + decoder.decode(part.bytes, { stream: true })).slice(-longestLog - 1);
      continue;
    }

    if (part && followed.get(box) === address) {
      showLog(box, text, hasEnded, parts);
      if (hasEnded) {
        return;
      }
    }
    await wait(pause / 2);
  }
}

/** Returns nothing if the server is away. @param {string} address */
async function fetchPart(address) {
  try {
    const answer = await fetch(address, { signal: AbortSignal.timeout(patience) });
    return answer.ok ? { bytes: await answer.arrayBuffer(), next: answer.headers.get(nextHeader) ?? "0" } : undefined;
  } catch {
    return undefined;
  }
}

/** @param {HTMLElement} box @param {string} text @param {boolean} hasEnded @param {ArrayBuffer[]} parts */
function showLog(box, text, hasEnded, parts) {
  const shown = `${parts.length} ${hasEnded}`;
  if (box.dataset.shown === shown) {
    return;
  }
  box.dataset.shown = shown;

  const status = one("[role=status]", box);
  const log = one("pre", box);
  const isAtEnd = log.scrollTop + log.clientHeight >= log.scrollHeight - 8;

  log.textContent = text.replace(colours, "");
  log.hidden = text === "";
  if (isAtEnd) {
    log.scrollTop = log.scrollHeight;
  }

  if (text === "") {
    status.textContent = hasEnded ? "It has printed nothing." : "It has printed nothing so far.";
    return;
  }
  const end = text.length > longestLog ? "Only its end is shown. " : "";
  status.replaceChildren(hasEnded ? end : `Following. ${end}`, downloadOf(parts));
}

/** @param {ArrayBuffer[]} parts */
function downloadOf(parts) {
  const button = document.createElement("button");
  button.textContent = "Download";
  button.addEventListener("click", () => {
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob(parts, { type: "application/octet-stream" }));
    link.download = "hatbus.log";
    link.click();
    URL.revokeObjectURL(link.href);
  });
  return button;
}

// ---- The keyboard ----

/** @type {Record<string, [number, number]>} */
const steps = {
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  Home: [0, -Infinity],
  End: [0, Infinity],
};

/** @param {number} index @param {unknown[]} list */
const within = (index, list) => Math.max(0, Math.min(index, list.length - 1));

/** @param {KeyboardEvent} event */
function moveAmongCells(event) {
  const cell = event.target;
  const step = steps[event.key];
  if (!(cell instanceof HTMLElement) || !cell.matches(".cell") || !step || event.altKey || event.metaKey) {
    return;
  }
  event.preventDefault();

  const group = cell.closest("[data-cells]") ?? document;
  const marked = all("[data-row]", group);
  const rows = (marked.length > 0 ? marked : [group]).map((row) => all(".cell", row).filter((c) => c.checkVisibility()));
  const row = rows.findIndex((cells) => cells.includes(cell));
  const cells = rows[within(row + step[0], rows)];
  const next = cells[within(rows[row].indexOf(cell) + step[1], cells)];

  cell.tabIndex = -1;
  next.tabIndex = 0;
  next.focus();
}

// equip sets going what a view needs. It does nothing twice.
function equip() {
  // Tab stops once in each group of marks, at its latest period.
  for (const group of all("[data-cells]")) {
    if (!group.querySelector(".cell[tabindex='0']")) {
      const first = group.querySelector("[data-row]") ?? group;
      all(".cell", first).at(-1)?.setAttribute("tabindex", "0");
    }
  }

  for (const box of all("[data-log]")) {
    const address = box.dataset.log ?? "";
    if (followed.get(box) !== address) {
      followed.set(box, address);
      followLog(box, address);
    }
  }
}

document.addEventListener("keydown", moveAmongCells);
equip();
stayUpToDate();
