// Brings a page's blocks to life, and replaces what has changed in them.
import { Plot } from "./plot.ts";
import { makeSortable } from "./sorting.ts";

const plots = new Map<string, Plot>();
/** Each block's content as it was written, before the reader sorted it. */
const written = new WeakMap<Element, string>();

const plotDataIn = (block: Element): string | undefined => block.querySelector(":scope > script")?.textContent;

function activate(block: Element): void {
  const data = plotDataIn(block);
  if (data) plots.set(block.id, new Plot(block, JSON.parse(data)));
  else written.set(block, block.innerHTML);
  makeSortable(block);
}

/** False where selected text has kept the block as it was. */
function refresh(block: Element, next: Element): boolean {
  const data = plotDataIn(next);
  const selection = getSelection();
  const isSelected = selection?.isCollapsed === false && selection.containsNode(block, true);
  if (data) {
    plots.get(block.id)?.update(JSON.parse(data));
  } else if (written.get(block) !== next.innerHTML) {
    if (isSelected) return false;
    const { scrollLeft } = block;
    block.className = next.className;
    block.replaceChildren(...next.childNodes);
    activate(block);
    block.scrollLeft = scrollLeft;
  }
  return true;
}

export function drawAll(): void {
  for (const plot of plots.values()) plot.draw();
}

export function activateAll(main: Element): void {
  for (const block of main.children) activate(block);
  drawAll();
}

/** Blocks are matched by their ids. One that holds selected text is left as it is, and the answer is then false. */
export function replaceContent(main: Element, html: string): boolean {
  const template = Object.assign(document.createElement("template"), { innerHTML: html });
  const nextBlocks = [...template.content.children];
  const ids = new Set(nextBlocks.map(({ id }) => id));
  for (const gone of [...main.children].filter(({ id }) => !ids.has(id))) {
    plots.get(gone.id)?.remove();
    plots.delete(gone.id);
    gone.remove();
  }
  let isWhole = true;
  for (const [at, next] of nextBlocks.entries()) {
    const block = document.getElementById(next.id) ?? next;
    if (main.children[at] !== block) main.insertBefore(block, main.children[at] ?? null);
    if (block === next) activate(block);
    else isWhole = refresh(block, next) && isWhole;
  }
  drawAll();
  return isWhole;
}
