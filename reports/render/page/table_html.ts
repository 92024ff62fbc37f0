import type { ChangeRange, RowDetail, Table } from "../document.ts";
import { escapeHtml, percent } from "./html.ts";

/** A longer cell may wrap. */
const SHORT_CELL = 24;
/** With more columns than this, a phone shows each row as a card. */
const MOST_COLUMNS_ON_A_PHONE = 3;

/** A larger change is drawn at the edge. */
const MOST_REACH_PERCENT = 50;

/** It fits the changes, not their intervals: one hopelessly wide interval would squeeze all else into a dot. */
function reachOf(details: RowDetail[]): number {
  const reachOfOne = ({ value, threshold }: ChangeRange): number =>
    Math.max(2 * threshold, Math.min(MOST_REACH_PERCENT, 1.3 * Math.abs(value)));
  return details.reduce((most, { range }) => Math.max(most, range ? reachOfOne(range) : 0), 1);
}

function rangeHtml({ value, interval, threshold }: ChangeRange, reach: number): string {
  const at = (change: number): number => Math.min(0.97, Math.max(0.03, 0.5 + change / reach / 2));
  const [low, high] = interval ?? [value, value];
  return `<svg aria-hidden="true">
<rect x="${percent(at(-threshold))}" width="${percent(at(threshold) - at(-threshold))}" height="100%"/>
<line class="zero" x1="50%" x2="50%" y2="100%"/>
<line x1="${percent(at(low))}" x2="${percent(at(high))}" y1="50%" y2="50%"/>
<circle cx="${percent(at(value))}" cy="50%" r="4"/></svg>`;
}

/** `anchors` has the id of each chart on the page that a row may link to. */
export function tableHtml({ columns, rows, details = [] }: Table, anchors: Map<string, string>): string {
  const hasRanges = details.some(({ range }) => range);
  const reach = reachOf(details);

  function cellHtml(cell: string, at: number, { verdict, anchor = "", sizes = {} }: RowDetail): string {
    const { title, align } = columns[at];
    const text = escapeHtml(cell);
    const content = at === 0 && anchors.has(anchor) ? `<a href="#${anchors.get(anchor)}">${text}</a>` : text;
    if (verdict && at === columns.length - 1) return `<td class="verdict ${verdict}">${content}</td>`;
    const kind = align === "right" ? "number" : cell.length > SHORT_CELL ? "long" : "short";
    const size = Object.hasOwn(sizes, title) ? ` data-size="${sizes[title]}"` : "";
    return `<td class="${kind}" data-title="${escapeHtml(title)}"${size}>${content}</td>`;
  }

  function rowHtml(row: string[], at: number): string {
    const detail = details[at] ?? {};
    const cells = row.map((cell, column) => cellHtml(cell, column, detail));
    const drawing = detail.range ? rangeHtml(detail.range, reach) : "";
    if (hasRanges) cells.push(`<td class="range" data-verdict="${detail.verdict}">${drawing}</td>`);
    // Sorting moves whole bodies.
    const opening = at === 0 || detail.continues ? "" : "</tbody><tbody>";
    return `${opening}<tr>${cells.join("")}</tr>`;
  }

  const titles = columns.map(
    ({ title, align }) => `<th${align === "right" ? ' class="number"' : ""}><button>${escapeHtml(title)}</button></th>`,
  );
  if (hasRanges) titles.push('<th class="range">← worse | better →</th>');
  const layout = columns.length > MOST_COLUMNS_ON_A_PHONE ? ' class="cards"' : "";
  return `<table${layout}><thead><tr>${titles.join("")}</tr></thead><tbody>\n${rows.map(rowHtml).join("\n")}\n</tbody></table>`;
}
