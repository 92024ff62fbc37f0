// A press on a column's title sorts its table: rising, falling, and then as it was.
import { sizeIn } from "../numbers.ts";

interface Order {
  column: number;
  sign: 1 | -1;
}

const collator = new Intl.Collator("en", { numeric: true });
/** By the block that holds the table, which a live page keeps while it replaces the table. */
const orders = new WeakMap<Element, Order>();
const writtenOrder = new WeakMap<Element, HTMLTableSectionElement[]>();

function sorted(bodies: HTMLTableSectionElement[], { column, sign }: Order, numeric: boolean): Element[] {
  const keyed = bodies.map((body) => {
    const cell = body.rows[0]?.cells[column];
    const text = cell?.textContent ?? "";
    return { body, text, size: sizeIn(cell?.dataset.size ?? text), isGiven: cell?.dataset.size !== undefined };
  });
  const isBySize = numeric || keyed.some(({ isGiven }) => isGiven);
  keyed.sort((a, b) => {
    if (!isBySize) return sign * collator.compare(a.text, b.text);
    // What is not known comes last, either way.
    if (a.size === undefined || b.size === undefined)
      return Number(a.size === undefined) - Number(b.size === undefined);
    return sign * (a.size - b.size);
  });
  return keyed.map(({ body }) => body);
}

function arrange(block: Element, table: HTMLTableElement): void {
  const order = orders.get(block);
  const titles = [...table.rows[0].cells];
  const bodies = writtenOrder.get(table) ?? [...table.tBodies];
  writtenOrder.set(table, bodies);
  for (const title of titles) title.ariaSort = null;
  if (order) titles[order.column].ariaSort = order.sign === 1 ? "ascending" : "descending";
  for (const body of order ? sorted(bodies, order, titles[order.column].matches(".number")) : bodies)
    table.append(body);
}

export function makeSortable(block: Element): void {
  const table = block.querySelector("table");
  if (!table) return;
  for (const [column, button] of table.querySelectorAll("button").entries()) {
    button.onclick = () => {
      const order = orders.get(block);
      if (order?.column !== column) orders.set(block, { column, sign: 1 });
      else if (order.sign === 1) orders.set(block, { column, sign: -1 });
      else orders.delete(block);
      arrange(block, table);
    };
  }
  if (orders.has(block)) arrange(block, table);
}
