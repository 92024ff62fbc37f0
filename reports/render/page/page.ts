// One page that needs nothing else. Its text and tables read without its script, which draws the charts.
import { type Block, type Chart, type Document, NOTE_LABELS, safeHref } from "../document.ts";
import { assets } from "./assets.ts";
import { barsHtml, graphHtml } from "./diagrams.ts";
import { escapeHtml } from "./html.ts";
import { plotData } from "./plot_data.ts";
import { tableHtml } from "./table_html.ts";

/** A page with this many headings has an index. */
const LEAST_INDEXED = 3;

function chartHtml(chart: Chart): string {
  if (chart.form === "bars") return barsHtml(chart);
  if (chart.form === "graph") return graphHtml(chart);
  return `<script type="application/json">${JSON.stringify(plotData(chart)).replaceAll("<", "\\u003c")}</script>`;
}

function blockHtml(block: Block, id: string, anchors: Map<string, string>): string {
  switch (block.type) {
    case "heading":
      return `<h2 id="${id}">${escapeHtml(block.text)}</h2>`;
    case "text":
    case "caption":
      return `<p id="${id}">${escapeHtml(block.text)}</p>`;
    case "note": {
      const command = block.command === undefined ? "" : `<code>${escapeHtml(block.command)}</code>`;
      const label = `<b>${NOTE_LABELS[block.level]}</b>`;
      return `<p id="${id}" class="note ${block.level}">${label} ${escapeHtml(block.text)}${command}</p>`;
    }
    case "code":
      return `<pre id="${id}">${escapeHtml(block.text)}</pre>`;
    case "link":
      return `<p id="${id}"><a href="${escapeHtml(safeHref(block.href))}">${escapeHtml(block.text)}</a></p>`;
    case "table":
      return `<div id="${id}" class="wide">${tableHtml(block, anchors)}</div>`;
    case "chart": {
      const caption = `<figcaption>${escapeHtml(block.title)}</figcaption>`;
      return `<figure id="${id}" class="${block.chart.form}">${caption}${chartHtml(block.chart)}</figure>`;
    }
  }
}

/** A block keeps its id while others come and go, so that a live page can tell which is which. */
function idsOf(blocks: Block[]): string[] {
  const counts = new Map<string, number>();
  let heading = "top";
  return blocks.map((block) => {
    if (block.type === "heading") heading = block.text;
    const own = block.type === "chart" ? block.title : block.type;
    const name = `${heading} ${own}`.replace(/[^\p{L}\d]+/gu, "-").toLowerCase();
    counts.set(name, (counts.get(name) ?? 0) + 1);
    return `${name}_${counts.get(name)}`;
  });
}

/** What lies in the page's `main`. A live page is sent this again and again. */
export function toPageContent({ title, blocks }: Document): string {
  const ids = idsOf(blocks);
  const anchors = new Map<string, string>();
  const entries: string[] = [];
  for (const [at, block] of blocks.entries()) {
    if (block.type === "chart" && block.anchor && !anchors.has(block.anchor)) anchors.set(block.anchor, ids[at]);
    if (block.type === "heading") entries.push(`<a href="#${ids[at]}">${escapeHtml(block.text)}</a>`);
  }
  return [
    `<h1 id="title">${escapeHtml(title)}</h1>`,
    ...(entries.length >= LEAST_INDEXED ? [`<nav id="index" aria-label="Index">${entries.join("\n")}</nav>`] : []),
    ...blocks.map((block, at) => blockHtml(block, ids[at], anchors)),
  ].join("\n");
}

/** `updates` is the path at which a served page is sent its content anew, as server-sent events. */
export async function toPage(document: Document, updates?: string): Promise<string> {
  const { style, script, scriptHash } = await assets();
  const allowed = `style-src 'unsafe-inline'; img-src data:; script-src '${scriptHash}'`;
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; ${allowed}${updates ? "; connect-src 'self'" : ""}">
<link rel="icon" href="data:,">
<title>${escapeHtml(document.title)}</title>
<style>${style}</style>
</head>
<body>
<main${updates ? ` data-updates="${escapeHtml(updates)}"` : ""}>
${toPageContent(document)}
</main>
<script>${script}</script>
</body>
</html>
`;
}
